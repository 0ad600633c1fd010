"""Describes a failure by what the student's code returned, so that the same slip looks the same however written."""

from __future__ import annotations

import reprlib
from collections.abc import Callable
from hashlib import sha1
from numbers import Real
from types import ModuleType
from typing import Any

import numpy as np

from autograder.bridge.objects import is_tensor
from autograder.bridge.proxy import is_proxy
from autograder.examiner.messages import printable

Calls = list[tuple[tuple[Any, ...], Any]]
_MAX_ITEMS = 400
_MAX_DEPTH = 5
_NUMBERS = frozenset({bool, int, float, np.bool_, np.int64, np.float64})


def _numbers(numbers: Any) -> str:
    return ",".join(["0" if -5e-8 < number < 5e-8 else f"{number + 0.0:.4g}" for number in numbers])


def _canonical(value: Any, budget: list[int], depth: int = 0) -> str:
    """Lists and arrays read alike, and so do numbers that agree to four digits."""
    budget[0] -= 1
    if is_proxy(value) or depth > _MAX_DEPTH or budget[0] < 0:
        return "?"
    if isinstance(value, BaseException):
        return type(value).__name__
    if isinstance(value, Real | np.bool_):
        return _numbers([float(value)])
    if hasattr(type(value), "__array__"):
        array = np.asarray(value)
        value = (
            array.tolist() if array.size <= _MAX_ITEMS else [array.shape, array.ravel()[:: array.size // 99].tolist()]
        )
    if isinstance(value, dict):
        value = sorted(value.items(), key=lambda item: str(item[0]))
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple) and _NUMBERS.issuperset(map(type, value := value[:_MAX_ITEMS])):
        budget[0] -= len(value)
        return f"[{len(value)}:{_numbers(value)}]"
    if isinstance(value, list | tuple):
        return f"[{len(value)}:{','.join(_canonical(item, budget, depth + 1) for item in value)}]"
    return str(value)[:1000]


def digest(calls: Calls, error: BaseException) -> str:
    """A test stops at its first failure, so the number of results tells where, and the last few tell how."""
    results = [outcome for request, outcome in calls if request[0] in ("call", "get", "getattr")]
    results = [outcome for outcome in results if not is_proxy(outcome)]
    try:
        parts = [_canonical(outcome, [2 * _MAX_ITEMS]) for outcome in results[-8:]] or [str(error)[:200]]
    except Exception:
        parts = []
    return sha1(f"{type(error).__name__}{len(results)}{parts}".encode(errors="replace")).hexdigest()[:16]


def _float_text(number: float) -> str:
    """Six significant digits, and still a float to look at: 8.0, not 8."""
    return repr(float(f"{number:.6g}"))


class _Shortener(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = 16
        self.maxstring = self.maxother = 200
        self.maxlevel = 3

    def repr_list(self, x: list[Any], level: int) -> str:
        if len(x) <= self.maxlist and all(type(item) is float for item in x):
            return f"[{', '.join(map(_float_text, x))}]"
        return super().repr_list(x, level)

    def repr1(self, x: Any, level: int) -> str:
        if is_proxy(x):
            return f"<{type(x).__name__}>"
        if callable(x) or isinstance(x, ModuleType):
            return getattr(x, "__name__", type(x).__name__)
        if isinstance(x, dict):
            return self.repr_dict(x, level)
        if type(x).__name__ == "DataFrame":
            corner_columns = x.iloc[: self.maxlist + 1, : self.maxdict + 1].items()
            return f"DataFrame({self.repr1({name: column.tolist() for name, column in corner_columns}, level)})"
        if is_tensor(x):
            return f"tensor({self.repr1(x.detach().numpy(), level)})"
        if isinstance(x, np.ndarray | np.generic):  # the libraries' own formatting is slow
            corner: Any = (*[slice(self.maxlist + 1)] * x.ndim, ...)
            return super().repr1(np.asarray(x)[corner].tolist(), level)
        return _float_text(x) if type(x) is float else super().repr1(x, level)


short = _Shortener().repr


def call_text(request: tuple[Any, ...], name_of: Callable[[Any], str]) -> str:
    _, function, keywords, *arguments = request
    shown = [*map(short, arguments), *(f"{name}={short(value)}" for name, value in keywords or ())]
    return printable(f"{name_of(function)}({', '.join(shown)})", 600)


def results(calls: Calls, name_of: Callable[[Any], str]) -> dict[str, str]:
    """By the text of the call. Calls that read alike but gave different results are left empty."""
    found: dict[str, str] = {}
    for request, outcome in calls:
        if request[0] == "call":
            call, result = call_text(request, name_of), printable(short(outcome), 400)
            found[call] = result if found.get(call, result) == result else ""
    return found
