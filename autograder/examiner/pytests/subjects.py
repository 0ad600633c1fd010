"""The `student` and `reference` fixtures during grading."""

from __future__ import annotations

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import nullcontext
from functools import wraps
from hashlib import sha1
from time import thread_time
from types import FunctionType, ModuleType
from typing import Any

from autograder.bridge.codec import PLAIN
from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.objects import library_name
from autograder.bridge.proxy import is_proxy
from autograder.bridge.state import ProcessState
from autograder.examiner.context import Context, MissingName
from autograder.examiner.patches import PATCHES
from autograder.pysource.names import names_in

_MAX_KEPT_OUTPUT = 32 << 20
_WORTH_KEEPING = 0.0005  # seconds
_HAVE_EFFECTS = frozenset({"print", "open", "input", "globals", "vars", "eval", "exec", "warn", "__import__"})


class _Names(MutableMapping[str, Any]):
    """What `vars(student)` gives."""

    def __init__(self, student: StudentFixture) -> None:
        self._student = student

    def __iter__(self) -> Iterator[str]:
        return (name for name in dir(self._student) if not name.startswith("__"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self._student, name)
        except AttributeError:
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self._student, name, value)

    def __delitem__(self, name: str) -> None:
        delattr(self._student, name)

    def copy(self) -> dict[str, Any]:
        return dict(self)


class StudentFixture:
    """Its attributes are the notebook's global names, which a test may also set and delete."""

    __context: Context

    def __init__(self, context: Context) -> None:
        object.__setattr__(self, "_StudentFixture__context", context)

    def __repr__(self) -> str:
        return "student"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        context = self.__context
        context.names_used.add(name)
        functions = context.bridge.functions if context.bridge else {}
        if name in functions:
            return functions[name]
        try:
            value = context.ask("get", name)
        except NameError:
            raise MissingName(f"{name} is not defined") from None
        if is_proxy(value) and callable(value):
            functions[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self.__context.ask("bind", name, value)

    def __delattr__(self, name: str) -> None:
        if name not in dir(self):
            raise AttributeError(name)
        self.__context.ask("unbind", name)

    def __dir__(self) -> list[str]:
        return [name for name in self.__context.ask("names") if type(name) is str]

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        return _Names(self)

    @property
    def __class__(self) -> type:  # `mock.patch` lets a module be given a builtin's name
        return ModuleType

    @__class__.setter
    def __class__(self, value: type) -> None:
        raise AttributeError("__class__")


class ReferenceFixture:
    """It sees the arguments that the test built, whatever the student's code has made of them since.

    A slow call of a function that can keep no state is made once, in the reference's own run, and looked up afterwards.
    """

    def __init__(self, namespace: dict[str, Any], declared_global: set[str]) -> None:
        unsafe = declared_global | _HAVE_EFFECTS
        vars(self).update(__namespace__=namespace, __unsafe__=unsafe, __context__=None, __wrappers__={})

    def __repr__(self) -> str:
        return "reference"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in self.__namespace__:
            raise AttributeError(f"the reference has no {name}")
        if type(value := self.__namespace__[name]) is not FunctionType:
            return value
        if value not in self.__wrappers__:
            self.__wrappers__[value] = _wrapped(self, name, value)
        return self.__wrappers__[value]

    def __setattr__(self, name: str, value: Any) -> None:
        self.__namespace__[name] = value
        self.__unsafe__.add(name)

    def __delattr__(self, name: str) -> None:
        del self.__namespace__[name]

    def __begin__(self, context: Context) -> None:
        vars(self)["__context__"] = context


def _wrapped(fixture: ReferenceFixture, name: str, function: FunctionType) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        context = fixture.__context__
        if context is None or context.bridge is None:
            return function(*arguments, **keywords)
        changed = context.bridge.changed_inputs
        with changed.restored() if changed else nullcontext():
            outputs = context.policy.outputs
            may_keep = (context.recording or name in outputs) and not PATCHES.any_made()
            given = (
                freeze((arguments, keywords))
                if may_keep and _is_stateless(function, fixture.__unsafe__, set())
                else None
            )
            if given is None:
                return function(*arguments, **keywords)
            key = f"{name} {sha1(given).hexdigest()}"
            if not context.recording:
                return thaw(outputs[key]) if key in outputs else function(*arguments, **keywords)
            state, started = ProcessState(), thread_time()
            result = function(*arguments, **keywords)
            is_worth_keeping = thread_time() - started > _WORTH_KEEPING and not state.changes()
            if is_worth_keeping and (output := _kept(result, (arguments, keywords), given)):
                outputs.update({name: b"", key: output})
            return result

    return call


def _kept(result: Any, arguments: Any, given: bytes) -> bytes | None:
    """The result as bytes, if a copy is as good: the call left its arguments alone, and returned no part of them."""
    output = None if result is None else freeze(result)
    if not output or len(output) > _MAX_KEPT_OUTPUT or type(thaw(output)) is not type(result):
        return None
    return output if freeze((arguments, result)) == freeze((thaw(given), thaw(output))) else None


def _is_stateless(value: Any, unsafe: set[str], seen: set[int]) -> bool:
    """Errs towards no, which costs only time."""
    if type(value) in PLAIN or id(value) in seen or library_name(value):
        return True
    seen.add(id(value))
    if type(value) in (tuple, frozenset):
        return all(_is_stateless(each, unsafe, seen) for each in value)
    if type(value) is not FunctionType or value.__closure__ or vars(value):
        return False
    names, scope = names_in(value.__code__), value.__globals__
    defaults = *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()
    reached = (*defaults, *(scope[name] for name in names & scope.keys()))
    return names.isdisjoint(unsafe) and all(_is_stateless(each, unsafe, seen) for each in reached)
