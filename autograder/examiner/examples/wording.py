"""Values and cases as Python that a student can paste."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograder.bridge.objects import is_tensor
from autograder.examiner.examples.structure import Case, CaseAction

_MAX_ITEMS = 200
_FORMS = {
    "__len__": "len({})",
    "__getitem__": "{}[{}]",
    "__setitem__": "{}[{}] = {}",
    "__contains__": "{1} in {0}",
    "__bool__": "bool({})",
    "__iter__": "list({})",
    "__eq__": "{} == {}",
    "__add__": "{} + {}",
    "__mul__": "{} * {}",
}


def value_text(value: Any, digits: int = 17, depth: int = 0) -> str:
    """Long values are cut short. With 17 digits a number reads back exactly."""
    kind = type(value)

    def inner(item: Any) -> str:
        return value_text(item, digits, depth + 1)

    def listed(items: Any) -> str:
        most = _MAX_ITEMS >> 2 * min(depth, 3)
        return ", ".join([*map(inner, items[:most]), *["..."] * (len(items) > most)])

    if depth > 6:
        return "..."
    if isinstance(value, np.generic):
        return inner(value.item())
    if kind is float:
        return repr(float(f"{value:.{digits}g}")) if np.isfinite(value) else f"float('{value}')"
    if kind is list or (kind is set and value):
        return f"[{listed(value)}]" if kind is list else f"{{{listed(sorted(value, key=repr))}}}"
    if kind is tuple:
        return f"({listed(value)}{',' * (len(value) == 1)})"
    if kind is dict:
        return f"{{{', '.join(f'{inner(key)}: {inner(item)}' for key, item in list(value.items())[:40])}}}"
    if is_tensor(value) or kind is np.ndarray:
        library, dtype = "torch" if is_tensor(value) else "np", str(value.dtype).removeprefix("torch.")
        usual = ("int64", "bool", "float32" if is_tensor(value) else "float64")
        option = "" if dtype in usual or dtype[0] in "<o" else f", dtype={library}.{dtype}"
        if 0 in value.shape:
            return f"{library}.zeros({tuple(value.shape)}{', dtype=int' if dtype == 'int64' else option})"
        items = (value[: _MAX_ITEMS + 1] if value.ndim else value).tolist()
        return f"{library}.{'tensor' if is_tensor(value) else 'array'}({value_text(items, digits, depth)}{option})"
    if kind.__name__ in ("DataFrame", "Series") and kind.__module__.startswith("pandas"):
        head = value.iloc[:40]
        index = "" if head.index.tolist() == list(range(len(head))) else f", index={inner(head.index.tolist())}"
        return f"pd.{kind.__name__}({inner(head.to_dict('list') if head.ndim == 2 else head.tolist())}{index})"
    if kind in (np.random.Generator, np.random.RandomState):
        return "np.random.default_rng(0)" if kind is np.random.Generator else "np.random.RandomState(0)"
    return repr(value)


def _action_text(action: CaseAction, subject: str) -> str:
    given = [value_text(v) if type(key) is int else f"{key}={value_text(v)}" for key, v in action.arguments.items()]
    if action.operation in ("str", "repr"):
        return f"{action.operation}({subject})"
    if action.operation == "getattr":
        return f"{subject}.{action.name}"
    if action.name in _FORMS:
        return _FORMS[action.name].format(subject, *given)
    name = action.name if action.operation == "call" else f"{subject}.{action.name}"
    is_long = len(given) > 1 and sum(map(len, given)) > 70
    return (
        "".join([name, "(\n", *(f"    {each},\n" for each in given), ")"]) if is_long else f"{name}({', '.join(given)})"
    )


def case_text(case: Case) -> str:
    """One statement for each action. The result that is meant is that of the last."""
    first, *others = (_action_text(action, "thing") for action in case)
    return "\n".join([f"thing = {first}", *others]) if others else first
