"""How objects that are not data are named and described."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

_ARITHMETIC = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()  # noqa: SIM905


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda right, left: function(left, right)


COMPARISONS = {f"__{name}__": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
# Each hands the other operand to the object, and lets it say what comes out.
BINARY: dict[str, Callable[..., Any]] = {
    **COMPARISONS,
    **{f"__{name}__": getattr(operator, f"__{name}__") for name in _ARITHMETIC},
    **{f"__r{name}__": _reflected(getattr(operator, f"__{name}__")) for name in _ARITHMETIC},
    **{f"__i{name}__": getattr(operator, f"__i{name}__") for name in _ARITHMETIC},
    "__divmod__": divmod,
    "__contains__": operator.contains,
    "__instancecheck__": _reflected(isinstance),
    "__subclasscheck__": _reflected(issubclass),
}
OTHER_SPECIALS = tuple(
    f"__{name}__"
    for name in """
        len iter next reversed getitem setitem delitem bool int float complex index hash neg pos abs invert round
        trunc floor ceil format enter exit call array torch_function await aiter anext aenter aexit fspath bytes
    """.split()  # noqa: SIM905
)
SPECIALS = (*BINARY, *OTHER_SPECIALS)
# The proxy for an instance of a subclass of one of these is a real one too, which code written in C accepts.
SCALAR_BASES = (int, float, complex, str, bytes)
REAL_BASES: dict[str, Any] = {cls.__name__: cls for cls in (*SCALAR_BASES, tuple, list, dict, set)}


def specials_of(cls: type) -> dict[str, Any]:
    """The special methods that the class has, other than `object`'s."""
    found = {name: vars(base)[name] for base in cls.__mro__[-2::-1] for name in vars(base).keys() & SPECIALS}
    return {name: found[name] for name in sorted(found) if found[name] is not None}


ABSENT: Any = object()
MODULES = "sys", "modules"  # where a patch to that dictionary is said to be
_attributes_of, _set_attribute, _delete_attribute = vars, setattr, delattr  # a test may patch these too


def swap_attribute(owner: Any, name: str, value: Any) -> Any:
    """Set it, or with ABSENT delete it, in a module, a class or `sys.modules`. Returns what was there."""
    is_table = owner is sys.modules
    before = (owner if is_table else _attributes_of(owner)).get(name, ABSENT)
    if value is not ABSENT:
        owner.__setitem__(name, value) if is_table else _set_attribute(owner, name, value)
    elif before is not ABSENT:
        owner.pop(name) if is_table else _delete_attribute(owner, name)
    return before


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def has_graph(value: Any) -> bool:
    """A copy of such a tensor would cut the graph."""
    return is_tensor(value) and bool(value.requires_grad)


def is_installed(module: ModuleType | None) -> bool:
    """Whether both sides can import it: it lies neither in a working folder nor among the tests."""
    if module is None or module.__name__ == "__main__" or getattr(module, "__spec__", None) is None:
        return False
    file = getattr(module, "__file__", None)
    return file is None or is_installed_path(file)


def is_installed_path(path: str) -> bool:
    return path.startswith(_INSTALLED)


def library_name(value: Any) -> tuple[str, str] | None:
    """The module and attribute under which an installed package offers this very object."""
    if isinstance(value, ModuleType):
        return (value.__name__, "") if is_installed(value) else None
    if not callable(value):
        return None
    owner = getattr(value, "__objclass__", None) or type(getattr(value, "__self__", value))
    homes = (getattr(value, "__module__", None), owner.__module__, "numpy", "numpy.random", "scipy.special")
    for home in homes:
        if isinstance(home, str) and is_installed(sys.modules.get(home)):
            for name in (getattr(value, "__qualname__", None), getattr(value, "__name__", None)):
                if isinstance(name, str) and find_loaded(home, name) is value:
                    return home, name
    return None


def find_loaded(module: str, name: str) -> Any:
    """Looks only in dictionaries, so that a hostile name imports nothing and runs nothing."""
    if "__theirs__" in getattr(sys.modules.get(module), "__dict__", ()):  # it stands for a module of the student's
        return None
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = vars(found).get(part) if issubclass(type(found), ModuleType | type) else None
    return found


def import_named(module: str, name: str) -> Any:
    return operator.attrgetter(name)(import_module(module)) if name else import_module(module)


# Taken before any working folder joins the path.
_INSTALLED = (*(path for path in sys.path if path), __file__.rpartition("bridge")[0])
