"""Explains a check that has failed: the kind of failure, the case at which it failed, and its wrong entries.

What the test compared is used where that can be read from the traceback. Otherwise the student's results are set
beside those that the reference gave to the same requests, which works however the test is written.
"""

from __future__ import annotations

import builtins
import os
import re
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.objects import ABSENT
from autograder.bridge.proxy import is_proxy
from autograder.bridge.types.rule import plain
from autograder.course.model import Role, is_test_module
from autograder.examiner import operands
from autograder.examiner.behaviour import Calls, call_text, short
from autograder.examiner.context import MissingName
from autograder.examiner.differences import difference, wrong_entries
from autograder.examiner.endpoint import MAX_CALLS_KEPT
from autograder.examiner.messages import Setup, printable
from autograder.results import Example, Failure, WrongEntries
from autograder.results import FailureKind as Kind

_ASKS_FOR_A_VALUE = frozenset({"call", "get", "getattr", "special", "binary", "repr", "str", "program"})
_MAX_KEPT = 200_000  # bytes of the reference's results, for one check
_MAX_COMPARED = 12  # of a check's last results
_MAX_ENTRIES = 48
_MAX_FRAMES = 6
_SIZED = (str, list, tuple, dict, set, np.ndarray)
_CELLS = {"<cell": "A cell of the notebook", "<test": "The test cell"}
_RAISED, _NOT_KEPT = b"raised", b"other"  # in place of a result of the reference's
_NOT_RAISED = re.compile(r"DID NOT RAISE|\w+ not raised")


class Reply(NamedTuple):
    """What came of one request to the student's code."""

    key: str  # the same for the same request in any run of the check
    request: tuple[Any, ...]
    value: Any


def _replies(calls: Calls, name_of: Callable[[Any], str]) -> Iterator[Reply]:
    counts = Counter[str]()
    for request, value in calls:
        if request[0] == "program":
            if request[1] != "get" or type(value) is not tuple:
                continue
            request, value = ("get", request[3]), value[0]
        if request[0] in _ASKS_FOR_A_VALUE:
            names = [name_of(request[1])] if request[0] == "call" else [x for x in request[1:3] if type(x) is str]
            counts[name := " ".join([request[0], *names])] += 1
            yield Reply(f"{name} {counts[name]}", request, value)


def keep_results(calls: Calls, name_of: Callable[[Any], str]) -> bytes:
    """The reference's results in one check, as far as they are data and there is room."""
    kept, room = {}, _MAX_KEPT
    for reply in _replies(calls[: MAX_CALLS_KEPT - 1], name_of):  # a full log has a gap before its last entry
        data = _RAISED if isinstance(reply.value, BaseException) else freeze(reply.value)
        if not _is_function(reply.value):
            kept[reply.key] = data if data and len(data) <= max(room, len(_RAISED) + 3) else _NOT_KEPT
            room -= len(kept[reply.key])
    return msgspec.msgpack.encode(kept) if kept else b""


def failure_of_error(error: BaseException) -> Failure:
    """Names the nearest built-in class, since the code could give any name to a class of its own."""
    name = next(cls.__name__ for cls in type(error).__mro__ if vars(builtins).get(cls.__name__) is cls)
    return Failure(Kind.RAISED, name)


def students_frames(ask: Callable[..., Any]) -> list[traceback.FrameSummary]:
    """Where the student's code last raised an error, on the candidate's word."""
    frames = []
    for frame in plain(ask("last_traceback"), list)[-_MAX_FRAMES:]:
        file, number, function, line = plain(frame, tuple)
        file, function, line = (printable(plain(text, str), 200) for text in (file, function, line))
        frames.append(traceback.FrameSummary(file, plain(number, int) % (1 << 30), function, line=line))
    return frames


def traceback_text(error: BaseException, is_test_file: Callable[[str], bool], own: list[traceback.FrameSummary]) -> str:
    """As Python prints it, but with only the test's frames and the student's `own`."""
    # Not `extract_tb`, which would read the source of the grader's and the libraries' frames too.
    places = ((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
    tests = [
        traceback.FrameSummary(code.co_filename, line, code.co_name)
        for code, line in places
        if is_test_file(code.co_filename)
    ]
    lines = ["Traceback (most recent call last):"]
    for frame in [*(each for each in tests[-_MAX_FRAMES:] if each.line not in {o.line for o in own}), *own]:
        file = _CELLS.get(frame.filename[:5]) or os.path.basename(frame.filename)
        lines += [f"  {file}, line {frame.lineno}, in {frame.name}", f"    {printable(frame.line or '', 200)}"]
    message = printable(vars(error).get("from_student") or str(error), 600)
    return "\n".join([*lines, f"{type(error).__name__}: {message}".strip().removesuffix(":")])


def assignment_texts(setup: Setup) -> Iterator[str]:
    """What students were asked: the notebook's cells, or a program's starter files and instructions."""
    yield from (cell.source for each in setup.templates for cell in each.cells if cell.role is not Role.TEST)
    for name in setup.given_files:
        if name.endswith((".py", ".md")) and not is_test_module(name):
            yield Path(setup.assignment_dir, name).read_text(errors="replace")


class FailedCheck:
    """Of one failed check. `kept` is from `keep_results`. `changed_input` says that only this code changed one."""

    def __init__(
        self,
        error: BaseException,
        calls: Calls,
        kept: bytes,
        name_of: Callable[[Any], str],
        is_test_file: Callable[[str], bool],
        *,
        raised_by_student: bool,
        changed_input: bool,
    ) -> None:
        self._error, self._name_of, self._is_test_file = error, name_of, is_test_file
        self._raised_by_student, self._changed_input = raised_by_student, changed_input
        self._replies = [reply for reply in _replies(calls, name_of) if not _is_function(reply.value)]
        self._calls = [reply for reply in self._replies if reply.request[0] == "call"]
        self._kept: dict[str, bytes] = msgspec.msgpack.decode(kept) if kept else {}

    def _right(self, reply: Reply) -> Any:
        data = self._kept.get(reply.key, _NOT_KEPT)
        return ABSENT if data in (_RAISED, _NOT_KEPT) else thaw(data)

    def _differences(self) -> Iterator[tuple[Reply, Failure]]:
        """The results that differ from the reference's, the latest first."""
        for reply in reversed(self._replies[-_MAX_COMPARED:]):
            has_raised, data = isinstance(reply.value, BaseException), self._kept.get(reply.key)
            if data is None or (data == _RAISED and has_raised):
                continue
            if data == _RAISED or has_raised:
                yield reply, failure_of_error(reply.value) if has_raised else Failure(Kind.DID_NOT_RAISE)
            elif data == _NOT_KEPT:
                yield from [(reply, Failure(Kind.NONE))] * (reply.value is None)
            elif data != freeze(reply.value) and (kind := difference(reply.value, thaw(data))):
                yield reply, Failure(kind)

    @cached_property
    def _wrong(self) -> list[tuple[Reply, Failure]]:
        return list(self._differences())

    @cached_property
    def _operands(self) -> tuple[Any, Any] | None:
        if self._raised_by_student or not isinstance(self._error, AssertionError):
            return None
        results = {self._name_of(call.request[1]): call.value for call in self._calls}
        return operands.of_a_library(self._error) or operands.of_the_statement(self._error, self._is_test_file, results)

    @cached_property
    def _compared(self) -> tuple[Any, Any] | None:
        """The student's value and the expected one, as the test compared them."""
        pair = self._operands
        if pair is None or any(each is ABSENT for each in pair):
            return None
        if "expected" in vars(self._error):
            return pair
        values = [reply.value for reply in self._replies[-_MAX_COMPARED:]]
        for ordered in (pair, pair[::-1]):  # some authors write the expected value first
            if any(ordered[0] is value for value in values):
                return ordered
        # The test compared something that it made of a result, such as its length. The result itself says more.
        return None if self._wrong else pair

    def failure(self) -> Failure | None:
        """None where nothing more can be told than that the check failed."""
        error = self._error
        if isinstance(error, MissingName) or (isinstance(error, NameError) and not self._raised_by_student):
            return Failure(Kind.UNDEFINED)
        if self._raised_by_student:
            is_a_call = bool(self._calls) and self._calls[-1].value is error
            is_missing = self._replies and isinstance(error, AttributeError) and not is_a_call
            return Failure(Kind.UNDEFINED) if is_missing else failure_of_error(error)
        if self._changed_input and self._is_about_an_argument():
            return Failure(Kind.CHANGED_ARGUMENT)
        if isinstance(stated := vars(error).get("kind"), Kind):  # by one of `testing`'s functions
            return Failure(stated)
        if self._compared:
            kind = difference(*self._compared) or difference(*self._compared, 0)
            return Failure(kind or (Kind.VALUE if _have_one_type(*self._compared) else Kind.TYPE))
        if not self._replies and _NOT_RAISED.match(str(error)):
            return Failure(Kind.DID_NOT_RAISE)
        if self._wrong:
            return self._wrong[0][1]
        return self._slight_failure()

    def is_at_an_edge(self, given_text: Iterable[str]) -> bool:
        """Whether the call that went wrong had an empty or tiny input, or a number that students were given."""
        if not (reply := self._culprit) or reply.request[0] != "call" or not (arguments := reply.request[3:]):
            return False
        if all(type(each) in (int, float) for each in arguments):
            limits = "|".join(re.escape(f"{each:g}") for each in arguments if each not in range(-9, 10)) or "(?!)"
            return 0 in arguments or any(re.search(rf"(?<![\w.])({limits})(?!\w|\.\d)", text) for text in given_text)
        lengths = [len(each) for each in arguments if type(each) in _SIZED and getattr(each, "shape", True)]
        return bool(lengths) and (0 in lengths or max(lengths) == 1)

    def _slight_failure(self) -> Failure | None:
        """The last result holds the reference's data, but the test may insist on its type or its last digit."""
        if not self._replies or (right := self._right(last := self._replies[-1])) is ABSENT:
            return None
        if not (is_proxy(last.value) or _have_one_type(last.value, right)):
            return Failure(Kind.TYPE)
        return Failure(Kind.CLOSE) if difference(last.value, right, 0) else None

    def _is_about_an_argument(self) -> bool:
        """Whether the check failed because of the change, and not over a result that is wrong anyway."""
        if not self._wrong or _changeable(self._operands or ()) & _arguments(self._calls):
            return True
        wrong = self._wrong[-1][0]  # perhaps it was given what an earlier call had changed
        return bool(_arguments([wrong]) & _arguments(takewhile(lambda call: call is not wrong, self._calls)))

    @cached_property
    def _culprit(self) -> Reply | None:
        """The request whose result was wrong, or else the last call."""
        raised = [reply for reply in self._replies if reply.value is self._error]
        compared = [reply for reply in self._replies if self._compared and reply.value is self._compared[0]]
        return next(iter(raised or compared[::-1] or [each for each, _ in self._wrong] or self._calls[::-1]), None)

    def example(self) -> Example | None:
        reply = self._culprit
        if self._compared:
            actual, expected = self._compared
        elif reply:
            actual, expected = reply.value, self._right(reply)
        else:
            return None
        call, size = "", 0
        if reply and reply.request[0] == "call":
            call, size = call_text(reply.request, self._name_of), len(freeze(reply.request[3:]) or b"")
        elif reply:
            call = printable(reply.key.rpartition(" ")[0].rpartition(" ")[2], 200)
        shown = "" if expected is ABSENT else short(expected)
        return Example(call, printable(short(actual), 400), printable(shown, 400), size, self._has_one_answer())

    def _has_one_answer(self) -> bool:
        """Whether the test compared a wrong result, or a part of it, just as it came."""
        if not (self._wrong and self._operands) or vars(self._error).get("kind"):
            return False
        value = self._wrong[0][0].value
        parts = [value, *(value[:8] if type(value) is tuple else ())]
        sides = [side for side in self._operands if side is not ABSENT]
        return any(side is part or freeze(side) == (freeze(part) or b"") for side in sides for part in parts)

    def wrong_entries(self) -> WrongEntries:
        """Where the results differ from the reference's, for matching a known mistake."""
        found: WrongEntries = {}
        for reply, failure in self._wrong:
            if failure.kind in (Kind.RAISED, Kind.DID_NOT_RAISE, Kind.NONE):
                found[reply.key] = failure.exception or failure.kind.value, ""
            else:
                entries = wrong_entries(reply.value, self._right(reply), _MAX_ENTRIES - len(found))
                found |= {printable(reply.key + place): (got, want) for place, got, want in entries}
            if len(found) >= _MAX_ENTRIES:
                break
        return found


def _changeable(values: Iterable[Any]) -> set[int]:
    return {id(value) for value in values if hasattr(type(value), "__setitem__")}


def _arguments(calls: Iterable[Reply]) -> set[int]:
    return _changeable(argument for call in calls for argument in call.request[3:])


def _is_function(value: Any) -> bool:
    return is_proxy(value) and callable(value)


def _have_one_type(first: Any, second: Any) -> bool:
    return type(first) is type(second) or (isinstance(first, float) and isinstance(second, float))
