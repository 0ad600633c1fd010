"""What the grader and its examiners say to each other."""

from __future__ import annotations

import os
from collections.abc import Iterable
from enum import StrEnum
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec import Struct

from autograder.candidate.loops import LoopClaim
from autograder.candidate.plan import Reseeding
from autograder.course.model import Case, Template
from autograder.framing import frame, whole_frames
from autograder.results import Example, Failure, FailureKind, Status, WrongEntries, fraction_text, parse_fraction

T = TypeVar("T")

# How much of a check the student's side takes part in. Each level is tried only where the reference fails without it.
# KEEPS_GRAPHS: sums on its tensors, and the test's new figures, are made there.
# SHARED_STATE: what its code does to the test's objects and modules lasts from check to check.
# HIDDEN_NAMES: it sees those of a test cell's hidden variables that the reference's cells use.
PLAIN, KEEPS_GRAPHS, SHARED_STATE, HIDDEN_NAMES = range(4)


UNKNOWN_ENDING = "?"  # a test cell's, where no reference has run


class Setup(Struct):
    """All that an examiner is told of an assignment."""

    templates: tuple[Template, ...]
    questions: tuple[str, ...]  # the autograded ones
    suite: str  # the class that collects and runs the checks
    points: dict[str, Fraction]  # of the questions whose worth the notebook states
    reference: list[tuple[str, str]]  # its cells, for the `reference` fixture
    assignment_dir: str
    test_files: list[str]
    given_files: list[str]
    editable_files: list[str]
    hidden_files: list[str]  # what only test cells may read
    visible: bool
    seed: int
    reference_stops: dict[str, tuple[int, list[str]]] = {}  # by question: after how many cells, which variables
    solved_dir: str = ""  # the tests beside the reference's files, where the tests import those
    cases: tuple[Case, ...] = ()
    reseeding: Reseeding | None = None
    has_reference: bool = True

    @property
    def folders(self) -> tuple[str, ...]:
        """The one with the assignment's files, then that with the tests."""
        tests = [os.path.commonpath([os.path.dirname(file) for file in self.test_files])] if self.test_files else []
        return self.assignment_dir, *tests


def module_names(files: Iterable[str]) -> set[str]:
    return {file.partition("/")[0].removesuffix(".py") for file in files if file.endswith(".py")}


class Check(Struct, frozen=True):
    id: str
    question: str
    description: str
    points: Fraction
    cell: tuple[int, str] | None = None  # a test cell's notebook and id
    mentions: frozenset[str] = frozenset()  # the names in its code


class Catalogue(Struct):
    checks: list[Check] = []
    problem: str = ""


class NameSource(Struct, array_like=True):
    """Where a test cell finds one name."""

    source: str  # see cells/names.py
    text: tuple[str, ...] = ()
    digest: bytes = b""
    by_test: bool = False  # an earlier test bound it last; `source` serves where that test stopped short


class CheckPolicy(Struct, omit_defaults=True):
    """What the reference's run needed in one check. It is the policy for every other run."""

    level: int = 0
    seconds: float = 0
    requests: int = 0  # over the bridge
    operations: frozenset[str] = frozenset()  # see bridge/policy.py
    outputs: dict[str, bytes] = {}  # of the `reference` fixture
    results: dict[str, str] = {}  # of its calls, shortened
    kept_results: bytes = b""  # the same as data, for explaining a student's failure
    names: dict[str, NameSource] = {}
    data: dict[bytes, bytes] = {}  # by digest; what an earlier check has is left out
    texts: dict[str, str] = {}
    ending: str = ""  # "true" or "points", where the cell's last value counts
    quiet: bool = False  # the cell itself printed nothing to stderr, so doing that is how it fails
    hidden_names: list[str] = []
    reads: tuple[str, ...] = ()  # the student's globals
    raises: bool = False  # one of its calls did


class Calibration(Struct):
    policies: dict[str, CheckPolicy] = {}
    code_files: frozenset[str] = frozenset()  # modules and the like that the reference's code writes
    modules: list[str] = []


class Purpose(StrEnum):
    GRADE = "grade"
    RECORD = "calibration"  # the reference's run
    SURVEY = "survey"  # the blank's run, to see which data is given
    SHOW = "show"  # for outputs alone
    ERRORS = "errors"  # for the errors that the code has without any test


class Step(Struct, array_like=True):
    check: str
    after: int  # this many cells
    stand_ins: tuple[str, ...] = ()
    counts: bool = True  # a test cell also runs for the names that it binds


class Subject(Struct, frozen=True, array_like=True):
    """A function or class of the submission's. The last three fields are for one in a program's module."""

    name: str
    module: str = ""
    root: str = ""
    opening: tuple[tuple[str, ...], ...] = ()  # the arguments of the request that opens the program


class SearchCase(Struct, frozen=True, omit_defaults=True):
    """One case for a subject. Both it and what came of it in the reference's run are frozen."""

    case: bytes
    check: str = ""  # the hidden one that tries this case, if any does
    effects: bytes = b""
    is_stable: bool = False  # nudging its numbers barely moves the result, so it has no tie
    is_random: bool = False
    is_disputed: bool = False  # a right answer may give another result
    items: int = 0  # how many the result has, if it is a tuple
    unread: tuple[int, ...] = ()  # the items of a resulting tuple that its check leaves to other checks

    @property
    def has_one_answer(self) -> bool:
        return not (self.is_random or self.is_disputed)


class SearchStage(StrEnum):
    RECORD = "record"  # the tests run on the reference, and their cases are noted
    SPOIL = "spoil"  # they run on it again with its results made wrong, to show which do not look at values
    BUILD = "build"  # cases are made up, and run on the reference
    AGREE = "agree"  # they run on another right answer
    REPLAY = "replay"  # the hidden cases run on a student's code, to see how it differs from the reference
    FIND = "find"  # the others run on it, in a process that meets nothing hidden


class SearchTask(Struct, frozen=True):
    subject: Subject
    check: str  # at whose place among the cells it is done
    trials: list[SearchCase]
    is_strict: bool = False  # the tests insist on the result's type
    kinds: frozenset[FailureKind] = frozenset()  # of difference from the reference that are slips
    sure_kinds: frozenset[FailureKind] = frozenset()  # those that are so even where right answers differ
    typical_kinds: frozenset[FailureKind] = frozenset()  # those that the lost checks showed


class Search(Struct, frozen=True):
    """One stage of the search for failing examples, in place of the checks."""

    stage: SearchStage
    tasks: dict[str, SearchTask] = {}
    public: str = ""  # all the text that students were given
    item: int | None = None  # of each resulting tuple, if only that is to be spoilt


class Job(Struct, omit_defaults=True):
    """One notebook's run."""

    cells: list[tuple[str, str]]
    steps: list[Step]
    purpose: Purpose = Purpose.GRADE
    skipped: list[tuple[int, int]] = []
    exhausted_loops: frozenset[tuple[str, int]] = frozenset()  # by file and line; each has used up a check's limit
    unsealed: bool = False
    fail_fast: bool = False
    levels: dict[str, int] = {}
    isolated: frozenset[str] = frozenset()  # checks whose inputs and settings the student's code must not change
    calibration: Calibration | None = None  # to try out, in place of the one adopted
    blank: dict[str, dict[str, bytes]] = {}
    files: list[str] = []  # the paths of the student's own
    modules: list[str] = []  # the paths of those to import in a run for errors
    plan: bytes = b""  # for the candidate's shell, which the examiner passes on unread
    search: Search | None = None


class _Event(Struct, tag=True, array_like=True):
    pass


class Reached(_Event):
    cell: int
    statement: int


class Began(_Event):
    check: str


class Crossing(_Event):
    """Written now and then during a check, so that its time limit counts only the student's own time."""

    seconds: float  # CPU time that the bridge has taken so far in this check, on both sides


class Looping(_Event):
    """The current check or statement is in a loop that never ends, or that only an error can end."""

    loop: LoopClaim
    is_stopped: bool


class Outcome(_Event):
    check: str
    status: Status
    share: Fraction | None = None  # of the points, where it is neither all nor none
    message: str = ""
    example: Example | None = None
    behaviour: str = ""
    policy: CheckPolicy | None = None
    survey: dict[str, bytes] = {}
    cause: str = ""  # of a hold, in words that are the same for every student whom it strikes
    breaches: tuple[tuple[str, str, str], ...] = ()  # each a `Use` of a forbidden name
    names: tuple[str, ...] = ()  # the student's globals that the check read
    loop: LoopClaim | None = None  # the one in which it timed out
    changed: str = ""  # "input" or "setting", where it passed after the code changed one and the reference's did not
    failure: Failure | None = None
    remark: str = ""  # see CheckResult
    traceback: str = ""
    wrong_entries: WrongEntries = {}


class Noticed(_Event):
    cell: int | None
    text: str


OWN_ERRORS = -1  # in place of a cell, where a `Shown` has the errors that a run for errors found


class Shown(_Event):
    cell: int
    outputs: str  # JSON, as the candidate wrote it


class Explored(_Event):
    """What a stage of the search found for one task or check."""

    key: str
    data: bytes


class Broke(_Event):
    reason: str
    by_student: bool = True


class Finished(_Event):
    cell_seconds: float = 0
    code_files: frozenset[str] = frozenset()
    candidate_modules: list[str] = []
    examiner_modules: list[str] = []


Event = Reached | Began | Crossing | Looping | Outcome | Noticed | Shown | Explored | Broke | Finished

encode = msgspec.msgpack.Encoder(enc_hook=fraction_text).encode


@cache
def _decoder(kind: Any) -> Any:
    return msgspec.msgpack.Decoder(kind, dec_hook=parse_fraction)


_decoder(Job)  # now, so that no examiner pays for it


def decode(data: Any, kind: type[T]) -> T:
    value: T = _decoder(cast(Any, kind)).decode(data)
    return value


def printable(text: str, limit: int = 2000) -> str:
    return (text if len(text) <= limit else text[: limit - 1] + "…").encode(errors="replace").decode()


def write_event(descriptor: int, event: Event) -> None:
    """The journal is a file, so writing wakes no one, and what was written outlives a kill."""
    os.write(descriptor, frame(encode(event)))


def read_events(data: bytes) -> tuple[list[Event], int]:
    """The whole events in these bytes, and how many bytes they take."""
    bodies, length = whole_frames(data)
    return [_decoder(Event).decode(body) for body in bodies], length
