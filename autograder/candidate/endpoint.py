"""The candidate's end of the bridge. It is trusted with nothing, so it need only serve honest students well."""

from __future__ import annotations

import builtins
import pickle
from contextlib import suppress
from functools import partial
from operator import is_
from os import _exit, getpid
from typing import Any

from autograder.bridge.codec import FOREIGN, Decoder, Encoder
from autograder.bridge.objects import import_named, is_tensor
from autograder.bridge.peer import RAISE, Peer
from autograder.bridge.policy import Cause
from autograder.bridge.types.instances import SUBCLASSES
from autograder.bridge.types.rule import Pinned
from autograder.bridge.types.standard import NAMED_TUPLE, OWN_NAMED_TUPLES
from autograder.bridge.wire import Channel, TooLarge
from autograder.candidate import operations
from autograder.candidate.borrowed import borrowed_coroutine, borrowed_function, borrowed_object
from autograder.candidate.faults import shorten_endless_recursion
from autograder.candidate.loops.watch import LoopWatch
from autograder.candidate.operations import OPERATIONS, SameAsArgument, class_name
from autograder.candidate.patches import Patches
from autograder.candidate.requests import Requests
from autograder.candidate.surroundings import Surroundings

_BUILTINS = vars(builtins)
_MAX_CHAIN = 2  # of an exception's causes
_RUN_CODE = frozenset({*OPERATIONS, "evaluate", "import_module", "program", "run"})
_MAX_TUPLE_DEPTH = 8  # of the proxies that hold their items


def _with_traceback(error: BaseException) -> BaseException:
    with suppress(BaseException):
        raise error
    return error


class _CandidateEncoder(Encoder):
    sends_bases = True

    def __init__(self, end: CandidateEndpoint) -> None:
        super().__init__(end._shared)
        self._end = end

    def stays(self, value: Any) -> bool:
        return is_tensor(value) and (value.requires_grad or type(value).__name__ == "Parameter")

    def foreign(self, value: Any, depth: int, tracked: bool) -> Any:
        cls: Any = type(value)
        if cls is Pinned:
            return self._proxy(value.value, depth)
        if cls is SameAsArgument:
            return [FOREIGN, "argument", value.position]
        if (number := self._end.borrowed_number(value)) is not None:
            return [FOREIGN, "lent", number]
        if (real := operations.real_base(cls)) in SUBCLASSES:
            return self.by_rule(value, SUBCLASSES[real], depth, tracked)
        if real is tuple and operations.is_plain_named_tuple(value):
            OWN_NAMED_TUPLES[cls.__name__, cls._fields] = cls
            return self.state(value, NAMED_TUPLE, depth, tracked)
        return self._proxy(value, depth)

    def _proxy(self, value: Any, depth: int) -> Any:
        cls: Any = type(value)
        self._end.objects[id(value)] = value
        if issubclass(cls, type) and issubclass(value, BaseException):
            bases = tuple(base for base in value.__bases__ if issubclass(base, BaseException))
            return [FOREIGN, "exception", id(value), class_name(value), self.encode(bases, depth + 1, False)]
        real = operations.real_base(cls)
        if real is tuple and depth > _MAX_TUPLE_DEPTH:
            real = None
        tree = [FOREIGN, "object", id(value), class_name(value) if issubclass(cls, type) else None]
        tree.append(["tuple", *operations.describe(cls, real)])
        if real and real not in SUBCLASSES:
            contents = tuple(tuple.__iter__(value)) if real is tuple else operations.base_value(value)
            tree.append(self.encode(contents, depth + 1, False))
        return tree


class CandidateEndpoint(Peer):
    def __init__(self, channel: Channel, host: Requests) -> None:
        super().__init__(channel)
        self._host = host
        self.objects: dict[int, Any] = {}  # those that the examiner has proxies for
        self._borrowed: dict[Any, Any] = {}
        self._borrowed_numbers: dict[int, int] = {}
        self._copies: dict[int, tuple[Any, bytes]] = {}  # of library objects that can only be sent, as they came
        self._test_errors: dict[int, tuple[BaseException, int]] = {}
        self._functions: dict[str, Any] = {}  # the global ones that the examiner has fetched, and keeps
        self._news: list[tuple[Any, ...]] = []
        self._patches, self._surroundings = Patches(host.own_program.modules), Surroundings(self.call_back)
        self._builtins = dict(_BUILTINS)
        self._has_remarks = False  # even on a check that passed, so the examiner must ask at the end of each
        self.running_student_code = False
        self.loop_watch = LoopWatch(lambda claim: self.call_back("loop", *claim), lambda: self.running_student_code)

    def serve(self) -> None:
        self._pid = getpid()  # not that of the process in which this was built
        super().serve()

    def encoder(self) -> Encoder:
        return _CandidateEncoder(self)

    def decoder(self, buffers: list[Any]) -> Decoder:
        return Decoder(self._shared, buffers, self._adopt, trusting=True)

    def asides(self) -> Any:
        news, self._news = self._news + self._surroundings.news(), []
        bound = map(self._host.namespace.get, self._functions)
        if self._host.own_program.has_rebound() or not all(map(is_, bound, self._functions.values())):
            self._functions.clear()
            news.append(("rebound",))
        if not self._has_remarks and (self._copies or self._host.is_watched):
            self._has_remarks = True
            news.append(("remarks",))
        return (*news, *self._host.take_output()) or None

    def hear(self, asides: Any) -> None:
        for topic, *details in asides:
            if topic == "begin":
                self._host.begin_check()
                self.loop_watch.begin_step()
                self._surroundings.begin_check(*details)
                self._patches.wanted.clear()
            elif topic == "end":
                self._end_check()
                self._host.end_check(())
            elif topic == "patch":
                self._patches.hear(*details)
            else:
                self._surroundings.hear(topic, *details)

    def could_not_send(self, error: Exception) -> None:
        cause = Cause.TOO_LARGE if isinstance(error, TooLarge | RecursionError) else Cause.CANNOT_CROSS
        self._has_remarks = False  # that news may have been lost with the message
        if not isinstance(error, MemoryError):
            self._news.append(("doubt", cause.value, f"{type(error).__name__}: {error}"[:300]))

    def perform(self, operation: str, *arguments: Any) -> Any:
        if operation == "end_check":
            self._end_check()
        elif operation == "exit":
            error = arguments[1] and _with_traceback(self._test_error(*arguments[1]))
            operation, arguments = (
                "special",
                (arguments[0], "__exit__", error and type(error), error, error and error.__traceback__),
            )
        method = OPERATIONS.get(operation) or getattr(self._host, operation)
        self._enter_student_code(operation)
        try:
            result = method(*arguments)
        except BaseException as raised:
            shorten_endless_recursion(raised)
            self._host.last_error = raised
            raise
        finally:
            if operation == "load":  # it has put its own `open` in place
                self._builtins = dict(_BUILTINS)
            self._leave_student_code()
            if getpid() != self._pid:  # a fork that ran on past the student's code
                _exit(0)
        if operation == "get" and callable(result):
            self._functions[arguments[0]] = result
        return result

    def _enter_student_code(self, operation: str) -> None:
        _BUILTINS.update(self._surroundings.builtins)
        if self._patches.wanted and operation in _RUN_CODE:
            self._patches.apply(with_builtins=operation != "run")  # the cells are run by code of ours
        self.running_student_code = True

    def _leave_student_code(self) -> None:
        """The student's code may replace builtins, but not those that this end goes on to use."""
        self.running_student_code = False
        self._patches.lift()
        _BUILTINS.update(self._builtins)

    def call_back(self, *request: Any) -> Any:
        """Ask the examiner, in the midst of the student's code."""
        with self._turn:
            resumes, theirs = self.running_student_code, _BUILTINS.copy()
            patched = self._patches.lift()
            self._leave_student_code()
            try:
                form, body = self.exchange(*request)
                if form == RAISE:
                    raise self._test_error(*body)
                return body
            finally:
                self._patches.apply() if patched else None
                _BUILTINS.update(theirs)
                self.running_student_code = resumes

    def _end_check(self) -> None:
        self._surroundings.end_check()
        self._test_errors.clear()
        for value, _ in self._copies.values():
            if self._has_changed(value):
                detail = f"The code changed the test's {type(value).__name__}, and the change cannot be carried back."
                self._news.append(("doubt", Cause.CANNOT_CROSS.value, detail))
        self._copies.clear()

    def _has_changed(self, value: Any) -> bool:
        try:
            return id(value) in self._copies and pickle.dumps(value) != self._copies[id(value)][1]
        except Exception:
            return True

    def borrowed_number(self, value: Any) -> int | None:
        """Where the value stands for one of the test's own, its number."""
        return self._borrowed_numbers.get(id(value))

    def _adopt(self, form: str, *details: Any) -> Any:
        if form == "object":
            return self.objects[details[0]]
        if form == "named":
            return import_named(*details)
        if form == "student":
            return self._host.module
        number, *description = details
        key = (number, description[0]) if form == "copy" else number
        if key not in self._borrowed:
            self._borrowed[key] = value = self._borrow(form, number, *description)
            self._borrowed_numbers[id(value)] = number
        if form == "copy" and not isinstance(self._borrowed[key], BaseException):  # raising one changes it
            self._copies.setdefault(id(value := self._borrowed[key]), (value, pickle.dumps(value)))
        return self._borrowed[key]

    def _borrow(self, form: str, number: int, *description: Any) -> Any:
        ask = partial(self.call_back, "lent")
        if form == "copy":
            return pickle.loads(description[0])  # from the examiner, which the candidate may trust
        if form == "coroutine":
            return borrowed_coroutine(ask, number)
        if form == "function":
            return borrowed_function(ask, number, *description)
        return borrowed_object(ask, number, *description)

    def _test_error(self, cls: Any, arguments: Any, own_name: str, number: int | None = None) -> BaseException:
        cls = type(own_name, (cls,), {}) if own_name else cls
        error: BaseException = cls.__new__(cls, *arguments)
        error.args = arguments
        if number is not None:
            self._test_errors[id(error)] = error, number
        return error

    def describe_error(self, error: BaseException, depth: int = 0) -> tuple[Any, ...]:
        text, attributes = "", {}
        with suppress(Exception):
            text = str(error)[:2000]
            # An AttributeError holds the whole object that was searched.
            names = () if isinstance(error, AttributeError) else dir(error)
            attributes = {name: getattr(error, name, None) for name in names if name[0] != "_" and name != "args"}
        worth_sending = tuple((name, each) for name, each in attributes.items() if not (each is None or callable(each)))
        chain = (error.__cause__, error.__context__) if depth < _MAX_CHAIN else ()
        linked = (None if each is None else self.describe_error(each, depth + 1) for each in chain)
        return type(error), error.args, text, worth_sending, self._test_errors.get(id(error), (None, None))[1], *linked
