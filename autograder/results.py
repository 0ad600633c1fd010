"""What an assignment offers and what a submission earned. Plain data: it is stored, and crosses processes."""

from __future__ import annotations

from enum import StrEnum
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

T = TypeVar("T")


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


class Example(Struct, frozen=True, omit_defaults=True):
    """The last call that a failing check made, as shortened text."""

    call: str
    actual: str
    expected: str = ""
    size: int = 0  # of the input, for choosing the smallest


class CheckResult(Struct, omit_defaults=True):
    """`message` and `example` can hold hidden values: they are for instructors, unless the check is a visible one."""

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


class Result(Struct, omit_defaults=True):
    """One submission's outcome, with an entry for every question graded. The texts here are for instructors."""

    questions: list[QuestionResult]
    problem: str = ""  # why the whole submission is held, or what went wrong in the grader
    repairs: list[str] = []
    incidents: list[str] = []  # cells that timed out or crashed, given data that was changed
    is_empty: bool = False  # there was nothing to grade, as with a PDF alone or the untouched release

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
