"""The examiner's end. It imports, unpickles and evaluates nothing that the other end names."""

from __future__ import annotations

import builtins
import copy
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import inf
from types import BuiltinFunctionType, FunctionType, MethodType, SimpleNamespace
from typing import Any
from unittest.mock import NonCallableMock

import numpy as np

from autograder.bridge import surroundings
from autograder.bridge.ambient import SEEDS
from autograder.bridge.codec import FOREIGN, PLAIN, Encoder, SharedObjects
from autograder.bridge.exceptions import exception_class, is_exception, is_mirror, rebuild
from autograder.bridge.frozen import clone, freeze
from autograder.bridge.objects import library_name
from autograder.bridge.peer import RAISE, Peer
from autograder.bridge.proxy import Proxy, is_proxy, loaded_class, proxy_class
from autograder.bridge.types import BY_TYPE
from autograder.bridge.types.arrays import MASKED, MASKED_CONSTANT, build_view
from autograder.bridge.types.rule import TypeRule, plain
from autograder.bridge.types.standard import NAMED_TUPLE
from autograder.bridge.wire import BridgeBroken, Channel

_FUNCTIONS = (FunctionType, BuiltinFunctionType, MethodType, partial, NonCallableMock)
_MAX_CALLS_KEPT = 200
_MAX_SHARED_OBJECTS, _MAX_SHARED_BYTES = 200, 1 << 18  # each call looks through all of them for changes


class Unsendable(TypeError):
    """A test tried to hand over an object of its own."""


class Refused(AssertionError):
    """The student's object was about to be handed both an expected value and the verdict."""


class Bridge(Peer):
    """`is_test_file` tells which code is the tests', and `notes` takes the other end's own requests."""

    def __init__(self, channel: Channel, is_test_file: Callable[[str], bool], notes: Callable[[Any], None]) -> None:
        super().__init__(channel)
        self._is_test_file, self._notes = is_test_file, notes
        self._proxies: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}  # of the classes that stand for the student's
        self._handles: dict[int, Any] = {}
        self._told = surroundings.USUAL
        self._seed: int | None = None
        self._periods = 0
        self.broken = ""
        self.names: dict[int, str] = {}  # under which proxies were fetched, for messages
        self.before_request: list[Callable[[], None]] = []
        self.after_request: list[Callable[[], None]] = []
        self.begin(frozenset())

    def begin(
        self,
        permitted: frozenset[str] | None,
        *,
        seed: int | None = None,
        lasting: bool = False,
        sharing: bool = False,
        graphs: bool = False,
    ) -> None:
        """Start a check. `permitted` is what the reference's run `used`, or None in that run.

        Objects stay shared between calls if `lasting`, and with `sharing` for as long as they are few and small.
        """
        self._permitted, self._seed, self.keeps_graphs = permitted, seed, graphs
        self._shared_until: float | None = None  # a count of bytes that have crossed
        if lasting and self._period:
            self._shared_until = inf
        elif lasting or sharing:
            self._share(inf if lasting else _MAX_SHARED_BYTES)
        else:
            self._period = 0
        self.used: set[str] = set()
        self.request_count = 0
        self.methods: dict[int, tuple[Proxy, str]] = {}
        self.calls: list[tuple[tuple[Any, ...], Any]] = []  # each request, with what came of it
        self.fault: Exception | None = None  # kept here, since a test may catch it
        self.originals: dict[int, tuple[Any, Any]] = {}  # the test's objects that the student's code changed
        self.copies_back = True

    def _share(self, most_bytes: float) -> None:
        self._period = self._periods = self._periods + 1
        self._lasting, self._shared_until = SharedObjects(), self._channel.traffic + most_bytes

    def _review_sharing(self, request: tuple[Any, ...]) -> None:
        if self._shared_until is None:
            if self._advances_iterator(request):  # a common slip is to yield one list again and again
                self._share(_MAX_SHARED_BYTES)
        elif self._shared_until < inf and (
            self._channel.traffic > self._shared_until or len(self._lasting.objects) > _MAX_SHARED_OBJECTS
        ):
            self._period = 0

    def revoke_handles(self) -> None:
        self._handles.clear()

    def require_idle(self) -> None:
        """A call that a test's thread left running would hold up the next check, and cost that one its points."""
        if not self._turn.acquire(blocking=False):
            raise BridgeBroken("it was still running when the check ended")
        self._turn.release()
        if self.broken:
            raise BridgeBroken(self.broken)

    def request(self, *request: Any) -> Any:
        if self.broken:
            raise BridgeBroken(self.broken)
        self._review_sharing(request)
        self.request_count += 1
        for hook in self.before_request:
            hook()
        try:
            form, outcome = self.exchange(*(request if self.copies_back else clone(request)))
            if form == RAISE:
                outcome = self._checked_error(outcome, request)
        except BridgeBroken as error:
            self.broken = str(error)
            raise
        for hook in self.after_request:
            hook()
        if request[0] == "get" and is_proxy(outcome):
            self.names[id(outcome)] = request[1]
        if len(self.calls) >= _MAX_CALLS_KEPT:
            self.calls.pop()
        self.calls.append((request, outcome))
        if form == RAISE:
            raise outcome
        return outcome

    def _checked_error(self, description: tuple[Any, ...], request: tuple[Any, ...]) -> BaseException:
        try:
            error = self.rebuild_error(*description)
        except Exception as problem:
            raise BridgeBroken("it sent a malformed exception") from problem
        # Anywhere else, StopIteration would quietly end the test's own loop over its cases.
        if isinstance(error, StopIteration) and not self._advances_iterator(request):
            return RuntimeError("the code raised StopIteration")
        return error

    def _advances_iterator(self, request: tuple[Any, ...]) -> bool:
        if request[0] == "call" and is_proxy(request[1]):
            return self.methods.get(request[1]._proxy_number, (None, ""))[1] in ("send", "throw")
        return bool(request[0] == "special" and request[2] == "__next__")

    def rebuild_error(self, cls: Any, arguments: Any, text: Any, attributes: Any = ()) -> BaseException:
        return rebuild(cls, arguments, text, attributes)

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        cls = next(base for base in type(error).__mro__ if id(base) in self._numbers or library_name(base))
        # A failed assertion's text may hold expected values.
        return cls, () if isinstance(error, AssertionError) else error.args, ""

    def permits(self, operation: str, *, here: bool) -> bool:
        if here:
            frame: Any = sys._getframe(1)
            while frame and not self._is_test_file(frame.f_code.co_filename):
                frame = frame.f_back
            operation += f"@{frame.f_code.co_name}:{frame.f_lineno}:{frame.f_lasti}" if frame else ""
        self.used.add(operation)
        return self._permitted is None or operation in self._permitted

    def refuse(self, target: Any, operation: str) -> Exception:
        name = type(target).__name__
        self.fault = Refused(
            f"expected plain data, but got an object of type {name}, which the test cannot trust with {operation}"
        )
        return self.fault

    def built(self, kind: TypeRule, value: Any) -> None:
        if kind is NAMED_TUPLE or type(value) is SimpleNamespace:  # a student's calibration may as well be a class
            self.used.add("attributes")
        # NumPy's comparisons pass over masked entries, so these can equal anything.
        if (
            (kind is MASKED or kind is MASKED_CONSTANT)
            and np.ma.is_masked(value)
            and not self.permits("masked", here=False)
        ):
            self.fault = Refused("expected plain numbers, but got masked ones")

    def asides(self) -> Any:
        asides: list[tuple[str, Any]] = []
        if self._seed is not None:
            asides.append(("seed", self._seed))
            self._seed = None
        asides += SEEDS.news(freeze)
        now = surroundings.current()
        if now != self._told:
            asides += now.items() - self._told.items()
            self._told = now
        return tuple(asides) or None

    def hear(self, asides: Any) -> None:
        for stream, text in plain(asides, tuple):
            (sys.stderr if stream == "stderr" else sys.stdout).write(plain(text, str))

    def perform(self, operation: str, *arguments: Any) -> Any:
        match operation, arguments:
            case "call", (int(number), tuple(positional), tuple(keywords)) if number in self._handles:
                return self._handles[number](*positional, **dict(keywords))
            case "print", (tuple(values), dict(options)) if builtins.print is not surroundings.PRINT:
                return builtins.print(*values, **options)
            case "input", _:
                if builtins.input is surroundings.INPUT and sys.stdin is surroundings.STDIN:
                    raise EOFError("there is no one to answer input() during grading")
                return builtins.input(*arguments)
            case "stdin", ("read" | "readline" as method, int() | None as size) if sys.stdin is not surroundings.STDIN:
                return getattr(sys.stdin, method)(size)
            case "warn", (category, str(text)) if surroundings.listens_for_warnings():
                known = is_exception(category) and issubclass(category, Warning)
                return warnings.warn(rebuild(category if known else Warning, (text,), text), stacklevel=1)  # type: ignore[call-overload]
            case "note", (note,):
                return self._notes(note)
        raise PermissionError("not allowed")

    def refill(self, old: Any, new: Any, kind: TypeRule) -> None:
        if id(old) not in self.originals:
            self.originals[id(old)] = old, _snapshot(old)
        try:
            super().refill(old, new, kind)
        except ValueError as error:  # read-only, or resized
            self.fault = Refused(f"the code changed an argument that it must leave alone ({error})")

    def restore_originals(self) -> None:
        for value, original in self.originals.values():
            self._put_back(value, _snapshot(original))

    @contextmanager
    def originals_restored(self) -> Iterator[None]:
        changed = [(value, _snapshot(value)) for value, _ in self.originals.values()]
        self.restore_originals()
        try:
            yield
        finally:
            for value, state in changed:
                self._put_back(value, state)

    def _put_back(self, value: Any, state: Any) -> None:
        if not isinstance(value, np.ndarray) or value.flags.writeable:
            super().refill(value, state, BY_TYPE[type(value)])

    def export(self, value: Any, encoder: Encoder, depth: int) -> Any:
        if is_proxy(value):
            return [FOREIGN, "object", value._proxy_number]
        if id(value) in self._numbers:
            return [FOREIGN, "object", self._numbers[id(value)]]
        if name := library_name(value):
            return [FOREIGN, "named", *name]
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return encoder.state(value, NAMED_TUPLE, depth, False)
        if isinstance(value, _FUNCTIONS) and callable(value):
            self._handles[id(value)] = value
            return [FOREIGN, "function", id(value), getattr(value, "__name__", "function")]
        if isinstance(value, Iterator) and not hasattr(value, "read"):
            self._handles[id(value)] = partial(next, value)
            return [FOREIGN, "iterator", id(value), "iterator"]
        self.fault = Unsendable(f"the test passes in an object of its own, of type {type(value).__name__}")
        raise self.fault

    def adopt(self, *parts: Any) -> Any:
        if parts[0] == "handle":
            return self._handles.get(plain(parts[1], int))
        if parts[0] == "view":
            return build_view(*parts[1:])
        form, number, *description = parts
        if plain(number, int) not in self._proxies:
            self._proxies[number] = (self._exception if form == "exception" else self._object)(number, *description)
        return self._proxies[number]

    def _object(self, number: int, name: str | None, *description: Any) -> Any:
        """`name` is a class's own. Types of plain data are real classes here, and any other stays a proxy."""
        cls = None if name is None else loaded_class(plain(name, str))
        if cls and (cls in PLAIN or cls in BY_TYPE) and cls.__module__ in ("builtins", "numpy"):
            return cls
        return proxy_class(*[plain(part, str, bool) for part in description])(self, number)

    def _exception(self, number: int, name: str, bases: tuple[type, ...]) -> type:
        if is_mirror(cls := exception_class(name, bases)):
            self._numbers[id(cls)] = number
        return cls


def _snapshot(value: Any) -> Any:
    return copy.copy(value) if BY_TYPE[type(value)].container else copy.deepcopy(value)
