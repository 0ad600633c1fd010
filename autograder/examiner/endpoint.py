"""The examiner's end of the bridge. It imports, unpickles and evaluates nothing that the other end names."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from autograder.bridge.codec import PLAIN, Decoder, Encoder
from autograder.bridge.exceptions import exception_class, is_mirror, rebuild
from autograder.bridge.frozen import clone
from autograder.bridge.objects import library_name
from autograder.bridge.peer import RAISE, Peer
from autograder.bridge.policy import Cause, Permits
from autograder.bridge.proxy import Proxy, is_proxy, loaded_class, make_proxy
from autograder.bridge.types import BY_TYPE
from autograder.bridge.types.arrays import MASKED, MASKED_CONSTANT
from autograder.bridge.types.instances import LIBRARY_OBJECT
from autograder.bridge.types.rule import TypeRule, plain
from autograder.bridge.types.standard import NAMED_TUPLE
from autograder.bridge.wire import BridgeBroken, Channel, TooLarge
from autograder.candidate.loops import LoopClaim
from autograder.examiner.files import FileExchange
from autograder.examiner.inputs import ChangedInputs
from autograder.examiner.iteration import ItemReader
from autograder.examiner.lending import Lender
from autograder.examiner.patches import PATCHES
from autograder.examiner.sending import ExaminerEncoder, SpecialValues
from autograder.examiner.surroundings import TestSurroundings
from autograder.examiner.timing import CrossingClock

CHANGES_INPUT = "changes its input"
MAX_CALLS_KEPT = 200


class _Argument(NamedTuple):
    position: int


class Bridge(Peer):
    def __init__(self, channel: Channel, permits: Permits, files: FileExchange) -> None:
        super().__init__(channel)
        self.permits, self.files = permits, files
        self.notes: Callable[[Any], None] = lambda note: None  # takes the candidate's word on where it has got to
        self.crossed: Callable[[float], None] = lambda seconds: None  # takes the bridge's time so far in a check
        self.lender = Lender(permits, files.is_secret)
        self.surroundings = TestSurroundings(permits, files.theirs)
        self.changed_inputs = ChangedInputs()
        self.special = SpecialValues()
        self._items = ItemReader(permits, self.request)
        self.names: dict[int, str] = {}  # under which proxies were fetched, for messages
        self.functions: dict[str, Any] = {}  # global ones, until the candidate says that a name has been rebound
        self.before_request: list[Callable[[], None]] = []
        self.after_request: list[Callable[[], None]] = []
        self.observer: Callable[[tuple[Any, ...]], Callable[[Any], Any]] | None = None  # may replace each reply
        self.judge_loop: Callable[[LoopClaim], bool] = lambda claim: False  # whether the candidate is to stop it
        self.broken = ""
        self.is_busy = False  # the bridge's own code is running, and not the test's
        self._proxies: dict[int, Any] = {}
        self._tests_own: set[int] = set()  # shared objects
        self._viewed: WeakValueDictionary[int, Any] = WeakValueDictionary()  # arrays, by id
        self._unsent: list[tuple[Any, ...]] = []
        self._wants_every_end = False  # the candidate may have remarks even on a check that passed
        self._reset()

    def _reset(self, isolated: bool = False, graphs: bool = False) -> None:
        self.isolated, self.keeps_graphs = isolated, graphs
        self.request_count = 0
        self.methods: dict[int, tuple[Proxy, str]] = {}
        self.calls: list[tuple[tuple[Any, ...], Any]] = []  # each request, with what came of it
        self.changed_given_data = False
        self._given: set[int] = set()
        self._test_errors: list[BaseException] = []  # raised into the student's code, and they may come back
        self._items.taken_in_a_row.clear()
        self.clock = CrossingClock(self.permits, self.crossed)

    def begin(
        self,
        permitted: frozenset[str] | None,
        *,
        seed: int | None = None,
        lasting: bool = False,
        graphs: bool = False,
        isolated: bool = False,
    ) -> None:
        """Start a check. `permitted` is what the reference's run used, or None in that run.

        With `lasting`, what the student's code has done to the test's objects and settings stays done. With
        `isolated`, it does not reach the test at all, unless the reference's did.
        """
        self.settle_inputs(restore=not lasting)
        self.permits.begin(permitted)
        self._reset(isolated, graphs)
        self._tests_own &= self._shared.objects.keys()
        self.surroundings.begin_check(isolated, lasting)
        PATCHES.begin_check()
        self._unsent = [aside for aside in self._unsent if aside[0] != "patch"] + [("begin", seed, self.files.theirs)]
        self.is_busy = True
        self.files.begin_check(isolated)
        self.is_busy = False

    def settle_inputs(self, restore: bool) -> None:
        """Keep, or put back, what the student's code has done to the test's objects."""
        if restore and self.changed_inputs:
            self.unshare([self._shared.numbers.get(key, -1) for key in self.changed_inputs])
            self.changed_inputs.restore()
        self.changed_inputs.clear()

    def fetch_given_data(self, *request: Any) -> dict[Any, Any]:
        """The student's own objects, to serve as the test's data in this check. A change to any is noticed."""
        first = self._shared.oldest_met = self._shared.count
        theirs = plain(self.request(*request), dict)
        if self._shared.oldest_met < first:  # it is entangled with what the test has from an earlier check
            return {}
        self._given.update(range(first, self._shared.count))
        self._tests_own |= self._given
        return dict(theirs)

    def ends_quietly(self) -> bool:
        """Whether neither side has more to say of a check that passed. Its end then goes with the next request."""
        has_work = self._given or self.files.is_in_use
        if has_work or self._wants_every_end or self.permits.recording or self.permits.overruling(passed=True):
            return False
        self._leave_test()
        try:
            if self.asides() or (self._shared.objects and self._shared.changed()):
                return False
        finally:
            self._return_to_test()
        self._unsent.append(("end",))
        return True

    def end_check(self) -> None:
        self.unshare(self._given)
        self.files.end_check()

    def require_idle(self) -> None:
        """A call that a test's thread left running would hold up the next check, and cost that one its points."""
        if not self._turn.acquire(blocking=False):
            raise BridgeBroken("it was still running when the check ended")
        self._turn.release()
        if self.broken:
            raise BridgeBroken(self.broken)

    def _leave_test(self) -> None:
        PATCHES.lift()
        self.is_busy = True
        self.clock.start()

    def _return_to_test(self) -> None:
        self.clock.stop()
        self.is_busy = False
        PATCHES.restore()

    def request(self, *request: Any) -> Any:
        if self.broken:
            raise BridgeBroken(self.broken)
        for hook in self.before_request:
            hook()
        with self._turn:
            self._leave_test()
            try:
                form, outcome = self._request(request)
            except BridgeBroken as error:
                self.broken = str(error)
                raise
            finally:
                self._return_to_test()
        for hook in self.after_request:
            hook()
        if form == RAISE:
            raise outcome
        return outcome

    def _request(self, request: tuple[Any, ...]) -> tuple[int, Any]:
        self.request_count += 1
        if request[0] != "next" and self._items.taken_in_a_row:
            self._items.interrupt(request[0])
        observe = self.observer(request) if self.observer else None
        sent = self.files.before(request)
        if self.isolated and not self.permits.expects(CHANGES_INPUT):
            sent = clone(sent)
        form, outcome = self.exchange(*sent)
        self.files.after()
        if form == RAISE:
            outcome = self._checked_error(outcome, request)
        elif type(outcome) is _Argument:
            outcome = (*sent[3:], None)[min(outcome.position, len(sent[3:]))]
        elif request[0] == "get" and is_proxy(outcome):
            self.names[id(outcome)] = request[1]
        if len(self.calls) >= MAX_CALLS_KEPT:
            self.calls.pop()
        self.calls.append((request, outcome))
        if observe:
            outcome = observe(outcome)
        return form, outcome

    def next_item(self, iterator: Proxy) -> Any:
        return self._items.next_item(iterator)

    def finish(self, awaitable: Proxy) -> Any:
        """Awaits it in the candidate's own event loop."""
        asyncio = sys.modules.get("asyncio")
        if asyncio and asyncio._get_running_loop() and len(asyncio.all_tasks()) > 1:
            self.permits.distrust_failure(Cause.ONE_PROCESS, "The test's tasks ran one after another, not together.")
        return self.request("await", awaitable)

    def _checked_error(self, description: tuple[Any, ...], request: tuple[Any, ...]) -> BaseException:
        try:
            error = self._rebuilt(*description)
        except Exception as problem:
            raise BridgeBroken("it sent a malformed exception") from problem
        # Anywhere else, StopIteration would quietly end the test's own loop over its cases.
        if isinstance(error, StopIteration) and not self._advances_iterator(request):
            return RuntimeError("the code raised StopIteration")
        return error

    def _rebuilt(self, *description: Any) -> BaseException:
        """After its own four parts may come the number of the test's error that it is, then its cause and context."""
        original, *chain = description[4:] or (None,)
        if original is not None:
            return self._test_errors[int(plain(original, int))]
        error = rebuild(*description[:4])
        for name, linked in zip(("__cause__", "__context__"), chain, strict=False):
            if linked is not None:
                getattr(BaseException, name).__set__(error, self._rebuilt(*plain(linked, tuple)))
        return error

    def _advances_iterator(self, request: tuple[Any, ...]) -> bool:
        if request[0] == "call" and is_proxy(request[1]):
            return self.methods.get(request[1]._proxy_number, (None, ""))[1] in ("send", "throw")
        return bool(request[0] == "next")

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        known = (base for base in type(error).__mro__ if id(base) in self.special.mirrors or library_name(base))
        cls = next(base for base in known if not base.__module__.startswith(("_pytest", "autograder")))
        # A failed assertion's text may hold expected values.
        is_verdict = isinstance(error, AssertionError) or not isinstance(error, Exception)
        own_name = "" if type(error) is cls else type(error).__name__
        self._test_errors.append(error)
        return cls, () if is_verdict else error.args, own_name, len(self._test_errors) - 1

    def encoder(self) -> Encoder:
        return ExaminerEncoder(self._shared, self.permits, self.lender, self.special)

    def decoder(self, buffers: list[Any]) -> Decoder:
        return Decoder(self._shared, buffers, self._adopt, self._built, self._note_view)

    def _note_view(self, whole: Any) -> None:
        self._viewed[id(whole)] = whole

    def could_not_send(self, error: Exception) -> None:
        self._unsent = [aside for aside in self._unsent if aside[0] != "patch"]
        cause = Cause.TOO_LARGE if isinstance(error, TooLarge | RecursionError) else Cause.CANNOT_CROSS
        self.permits.refuse(cause, f"The test's value cannot be sent: {error}")

    def sent(self, new_numbers: range) -> None:
        self._unsent = []
        self._tests_own.update(new_numbers)

    def asides(self) -> Any:
        blocked = PATCHES.blocked_modules() if self.permits.expects("blocks a module") else {}
        if blocked:
            self.permits.allow("blocks a module")
        self._unsent += (*self.surroundings.news(), *PATCHES.news(blocked))
        return tuple(self._unsent) or None

    def hear(self, asides: Any) -> None:
        for topic, *details in plain(asides, tuple):
            if plain(topic, str) == "setting":
                self.surroundings.adopt(*details)
            elif topic == "rebound":
                self.functions.clear()
            elif topic == "remarks":
                self._wants_every_end = True
            elif topic == "doubt":
                self.permits.refuse(Cause(plain(details[0], str)), plain(details[1], str))
            else:
                self._items.taken_in_a_row.clear()
                (sys.stderr if topic == "stderr" else sys.stdout).write(plain(details[0], str))

    def perform(self, operation: str, *arguments: Any) -> Any:
        """A request of the candidate's, made while the student's code runs."""
        if operation == "note":
            return self.notes(*arguments)
        if operation == "loop":
            return self.judge_loop(LoopClaim(*map(plain, arguments, (str, int, bool, bool, bool))))
        self._items.taken_in_a_row.clear()
        self.files.after()
        self._return_to_test()
        try:
            if operation == "lent":
                return self.lender.perform(*arguments)
            return self.surroundings.perform(operation, *arguments)
        finally:
            self._leave_test()

    def refill(self, number: int, new: Any, rule: TypeRule) -> None:
        old = self._shared.objects[number]
        if rule is LIBRARY_OBJECT and (names := _replaced_methods(old, new)):
            self.permits.refuse(Cause.REACHES_IN, f"The code replaced .{names[0]} of the test's {type(old).__name__}.")
            return
        if isinstance(old, np.ndarray) and old.size != new.size:
            # Its memory moves, and any view of it is left to read whatever comes next: so none may ever cross.
            views = (each for each in self._shared.objects.values() if isinstance(each, np.ndarray))
            if id(old) in self._viewed or not old.flags.owndata or any(each.base is old for each in views):
                self.permits.refuse(Cause.CANNOT_CROSS, "The code resized an array of which the test has a view.")
                return
            self.special.resized[id(old)] = old
        if number in self._tests_own:
            self.changed_inputs.note(old, rule)
            self.changed_given_data |= number in self._given
            self.permits.allow(CHANGES_INPUT)
        super().refill(number, new, rule)

    def _built(self, rule: TypeRule, value: Any) -> None:
        if rule is NAMED_TUPLE or type(value) is SimpleNamespace:  # a student's record may as well be a class
            self.permits.allow("attributes")
        # Comparisons pass over such entries, so that these values can equal anything.
        is_masked = (rule is MASKED or rule is MASKED_CONSTANT) and np.ma.is_masked(value)
        if (is_masked or (rule.tag == "pandas.array" and _has_na(value))) and not self.permits.allow("gaps"):
            self.permits.distrust_pass(Cause.GAPS, "The test passed, but may have skipped masked or missing entries.")

    def _adopt(self, form: str, *parts: Any) -> Any:
        if form == "lent":
            self.permits.allow("attributes")  # a student's may as well be an object of their own
            return self.lender.get(*parts)
        if form == "argument":
            return _Argument(max(0, plain(parts[0], int)))
        number, *description = parts
        if plain(number, int) not in self._proxies:
            self._proxies[number] = (self._exception if form == "exception" else self._object)(number, *description)
        return self._proxies[number]

    def _object(self, number: int, name: str | None, *description: Any) -> Any:
        """`name` is a class's own. Types of plain data are real classes here, and any other stays a proxy."""
        cls = None if name is None else loaded_class(plain(name, str))
        if cls and (cls is object or cls in PLAIN or cls in BY_TYPE) and cls.__module__ in ("builtins", "numpy"):
            return cls
        return make_proxy(self, number, *description)

    def _exception(self, number: int, name: str, bases: tuple[type, ...]) -> type:
        if is_mirror(cls := exception_class(name, bases)):
            self.special.mirrors[id(cls)] = number
        return cls


def _has_na(values: Any) -> bool:
    return values.dtype.na_value is sys.modules["pandas"].NA and bool(values.isna().any())


def _replaced_methods(value: Any, attributes: dict[Any, Any]) -> list[str]:
    """The new attributes that would change what the test's own object does, and not only what it holds."""
    new = (plain(name, str) for name in attributes if name not in vars(value))
    return [name for name in new if name.startswith("__") or callable(getattr(type(value), name, None))]
