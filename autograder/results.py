"""What an assignment offers and what a submission earned. Plain data: it is stored, and crosses processes."""

from __future__ import annotations

from enum import StrEnum
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

T = TypeVar("T")

# By its place among a check's results: a wrong value, and the right one. Anything but a number is given as text.
WrongEntries = dict[str, tuple[float | str, float | str]]


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    TIMEOUT = "timeout"
    UNANSWERED = "unanswered"
    GRADER_ERROR = "grader_error"
    HELD = "held"
    UNMARKED = "unmarked"
    MISSING = "missing"
    EXCUSED = "excused"


UNGRADED = frozenset({Status.GRADER_ERROR, Status.HELD, Status.UNMARKED})


class PartialCredit(AssertionError):
    """Ends a check that has earned `share` of its points. Under plain pytest it is an ordinary failure."""

    def __init__(self, message: str, share: Fraction) -> None:
        super().__init__(message)
        self.share = share


class CheckOutline(Struct, frozen=True, omit_defaults=True):
    id: str
    description: str
    points: Fraction
    time_limit: float = 0  # CPU seconds
    reference_seconds: float = 0
    unsealable: str = ""  # why it cannot run over the bridge
    broken: str = ""  # why the reference itself fails it
    hidden_names: tuple[str, ...] = ()  # bound by its hidden lines, and passed on because the reference needs them
    ending: str = ""  # of a test cell: "true" or "points", where its last value counts


class QuestionOutline(Struct, frozen=True, omit_defaults=True):
    name: str
    max_points: Fraction
    manual: bool = False
    bonus: bool = False  # its points count, its maximum does not
    checks: tuple[CheckOutline, ...] = ()


class Outline(Struct, frozen=True):
    """An assignment's questions in the template's order, as found by running its reference."""

    assignment: str
    title: str
    questions: tuple[QuestionOutline, ...]
    time_limits: dict[str, float] = {}  # for every cell and check; hand them back to keep them from drifting

    @property
    def max_points(self) -> Fraction:
        return sum((question.max_points for question in self.questions if not question.bonus), Fraction())


class FailureKind(StrEnum):
    """How a check failed. The list is fixed, so a student's code can choose among these but cannot write one."""

    NONE = "none"
    TYPE = "type"
    SHAPE = "shape"
    TOO_SHORT = "too_short"
    TOO_LONG = "too_long"
    KEYS = "keys"
    NOT_FINITE = "not_finite"
    CLOSE = "close"
    ROUNDED = "rounded"
    SIGN = "sign"
    SCALE = "scale"
    OFFSET = "offset"
    OFF_BY_ONE = "off_by_one"
    ORDER = "order"
    TRANSPOSED = "transposed"
    SPELLING = "spelling"
    SOME_VALUES = "some_values"
    VALUE = "value"
    CHANGED_ARGUMENT = "changed_argument"
    DID_NOT_RAISE = "did_not_raise"
    UNDEFINED = "undefined"
    RAISED = "raised"
    TOO_SLOW = "too_slow"


_EXPLANATIONS = {
    FailureKind.NONE: "Your code gave `None` where a value was expected. Is a `return` missing?",
    FailureKind.TYPE: "Your result has the wrong type.",
    FailureKind.SHAPE: "Your result has the wrong shape.",
    FailureKind.TOO_SHORT: "Your result has the wrong length: it has too few items.",
    FailureKind.TOO_LONG: "Your result has the wrong length: it has too many items.",
    FailureKind.KEYS: "Your result has the wrong keys or labels.",
    FailureKind.NOT_FINITE: "Your result holds nan or an infinity. Look for an overflow, log(0) or a division by zero.",
    FailureKind.CLOSE: "Your result is close, but outside the tolerance.",
    FailureKind.ROUNDED: "Your result looks rounded, or cut to whole numbers.",
    FailureKind.SIGN: "Your result is right up to its sign.",
    FailureKind.SCALE: "Your result is right up to scale: it is off by a constant factor.",
    FailureKind.OFFSET: "Your result is off by the same amount everywhere.",
    FailureKind.OFF_BY_ONE: "Your result is off by one.",
    FailureKind.ORDER: "Your result has the right items in the wrong order.",
    FailureKind.TRANSPOSED: "Your result is transposed: its rows should be its columns.",
    FailureKind.SPELLING: "Your text differs only in capitals, spacing or punctuation.",
    FailureKind.SOME_VALUES: "Most of the values in your result are right, but some are wrong.",
    FailureKind.VALUE: "Your result has the wrong value.",
    FailureKind.CHANGED_ARGUMENT: "Your code changed an argument that it was given. Work on a copy.",
    FailureKind.DID_NOT_RAISE: "Your code should have raised an exception, and did not.",
    FailureKind.UNDEFINED: (
        "The check needs a name that your code does not define. Does an error stop its definition from running? "
        "Is it spelt as in the assignment?"
    ),
    FailureKind.RAISED: "Your code raised an exception.",
    FailureKind.TOO_SLOW: "Your code did not finish. Look for a loop that never ends, or work that it need not repeat.",
}
_AT_AN_EDGE = "Try the edge cases: an empty input, a single item, zero, and each limit that the assignment names."


class Failure(Struct, frozen=True, omit_defaults=True):
    """What a student may be told of a failure. It holds no hidden value, and no text of the student's choosing."""

    kind: FailureKind
    exception: str = ""  # the name of a built-in exception's class
    at_an_edge: bool = False  # the input was an edge case, which is too special for any example to resemble

    @property
    def explanation(self) -> str:
        """A sentence or two, with code between backticks."""
        text = f"Your code raised `{self.exception}`." if self.exception else _EXPLANATIONS[self.kind]
        return f"{text} {_AT_AN_EDGE}" if self.at_an_edge else text


class Example(Struct, frozen=True, omit_defaults=True):
    """The case at which a check failed, as shortened text."""

    call: str  # or the name of the variable that was compared; empty if neither is known
    actual: str
    expected: str = ""
    size: int = 0  # of the input, for choosing the smallest
    has_one_answer: bool = False  # the test wanted one particular result, and not any with some property


class Counterexample(Struct, frozen=True, omit_defaults=True):
    """A small input that is no hidden test, on which a student's code and the reference differ. Students may see it."""

    call: str  # Python that the student can paste, on one line or several
    expected: str
    actual: str  # the student's result, or the exception with its message
    failure: Failure
    line: str = ""  # of the student's code, where it raised or was still running


class CheckResult(Struct, omit_defaults=True):
    """`failure` and `remark` are safe to show to the student.

    `message`, `example` and `traceback` can hold hidden values. They are for instructors, unless the check is a visible
    one or the instructor reveals them.
    """

    id: str
    status: Status
    points: Fraction | None
    message: str = ""
    example: Example | None = None
    behaviour: str = ""  # of a failed check: a digest of what the student's code returned, however it is written
    unsealed: bool = False
    changed_input: bool = False  # the code did, and the reference's does not; so it ran a second time, on copies
    stand_ins: tuple[str, ...] = ()  # it passed once these functions were replaced by right ones
    cause: str = ""  # of a held check, in words that are the same for every student whom it strikes
    failure: Failure | None = None
    remark: str = ""  # the test's own reason for giving part of the points
    traceback: str = ""  # the test's lines, then the student's, then the error
    wrong_entries: WrongEntries = {}  # for finding a hint, and dropped once that is done


class QuestionResult(Struct, omit_defaults=True):
    """`hint` and `notes` are safe to show to the student."""

    name: str
    status: Status
    points: Fraction | None
    checks: list[CheckResult] = []
    answer: str = ""  # the text of the student's answer cells
    answer_digest: str = ""  # of all that a marker is shown: see `grading.answer_digest`
    behaviour: str = ""  # equal for students who fail in the same way
    mistake: str = ""  # the file in mistakes/ that behaves the same
    hint: str = ""
    notes: list[str] = []
    points_if_failed: Fraction | None = None  # of a held question: its points if each held check counts as failed


class OwnError(Struct, frozen=True, omit_defaults=True):
    """An error in a student's code, as a run that met no test found it. The student may see all of it."""

    place: str  # a file, a cell or an answer, in words
    line: int
    source: str  # of that line
    message: str
    question: str = ""  # whose answer it lies in


class Result(Struct, omit_defaults=True):
    """One submission's outcome, with an entry for every question graded. Students may see only `own_errors`."""

    questions: list[QuestionResult]
    problem: str = ""  # why the whole submission is held, or what went wrong in the grader
    repairs: list[str] = []
    incidents: list[str] = []  # cells that timed out or crashed, given data that was changed
    is_empty: bool = False  # there was nothing to grade, as with a PDF alone or the untouched release
    own_errors: list[OwnError] = []

    @property
    def points(self) -> Fraction:
        return sum((question.points for question in self.questions if question.points), Fraction())

    @property
    def needs_instructor(self) -> bool:
        return any(question.status in (Status.GRADER_ERROR, Status.HELD) for question in self.questions)


def exact(number: float | str | Fraction) -> Fraction:
    """Points as they were typed: 0.1 is one tenth."""
    return Fraction(str(number))


def format_points(points: Fraction | None) -> str:
    """At most four decimals, and empty where nothing has been graded."""
    return "" if points is None else f"{float(round(points, 4)):.4f}".rstrip("0").rstrip(".")


def fraction_text(value: object) -> str:
    if isinstance(value, Fraction):
        return str(value)
    raise NotImplementedError(type(value))


def parse_fraction(kind: type, value: Any) -> Fraction:
    """msgspec's hook for the one type that it does not know."""
    return exact(value)


_ENCODER = msgspec.json.Encoder(enc_hook=fraction_text)


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, dec_hook=parse_fraction)


def dump(value: object) -> bytes:
    return _ENCODER.encode(value)


def load(data: bytes | str, kind: type[T]) -> T:
    value: T = _decoder(kind).decode(data)  # type: ignore[arg-type]
    return value
