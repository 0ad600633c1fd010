"""Grades cases sealed, and sets each verdict beside that of plain Python."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from textwrap import indent

from autograder import Grader
from autograder.course import load_assignment
from autograder.results import UNGRADED, Result, Status
from benchmarks.faithfulness.cases import ASSIGNMENT, Batch, Case, Format, Question, written
from benchmarks.faithfulness.plain import plain_errors


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    HELD = "held"


class Agreement(StrEnum):
    EQUAL = "equal"
    HELD = "held"
    DIFFERENT = "different"


@dataclass(frozen=True)
class Comparison:
    case: Case
    format: Format
    question: Question
    plain_error: str
    sealed: Counter[Verdict]  # over the copies of the submission
    message: str

    @property
    def plain(self) -> Verdict:
        return Verdict.FAIL if self.plain_error else Verdict.PASS

    @property
    def agreement(self) -> Agreement:
        """Copies that disagree among themselves count as different, even if some are merely held."""
        if set(self.sealed) == {self.plain}:
            return Agreement.EQUAL
        return Agreement.HELD if set(self.sealed) == {Verdict.HELD} else Agreement.DIFFERENT

    def __str__(self) -> str:
        sealed = ", ".join(f"{verdict} x{count}" for verdict, count in self.sealed.items())
        parts = {
            "test": self.question.test,
            "helper": self.question.helper,
            "reference": self.question.reference,
            "answer": self.question.answer,
            "plain Python says": self.plain_error[:300],
            "autograder says": self.message[-800:],
        }
        title = f"{self.agreement.upper()} {self.case.name} ({self.format}): plain {self.plain}, sealed {sealed}"
        return "\n".join([title, *(f"  {name}:\n{indent(text, '    ')}" for name, text in parts.items() if text)])


def compare(cases: Sequence[Case], format: Format, copies: int = 1) -> list[Comparison]:
    """Grade the cases that fit the format as one assignment. One worker grades all copies of the submission."""
    cases = [case for case in cases if case.fits(format)]
    if not cases:
        return []
    batch = Batch.of(cases, format)
    errors = plain_errors(batch)
    with written(batch.course_files()) as course, Grader(load_assignment(course, ASSIGNMENT), jobs=1) as grader:
        graded = [_verdicts(grader.grade(batch.submission())) for _ in range(copies)]
    comparisons = []
    for case, question, error in zip(cases, batch.questions, errors, strict=True):
        verdicts, messages = zip(*(copy[question.name] for copy in graded), strict=True)
        comparisons.append(Comparison(case, format, question, error, Counter(verdicts), max(messages, key=len)))
    return comparisons


def _verdicts(result: Result) -> dict[str, tuple[Verdict, str]]:
    """Each question's verdict and message."""
    verdicts = {}
    for question in result.questions:
        verdict = Verdict.PASS if question.status is Status.PASSED else Verdict.FAIL
        message = result.problem or "\n".join(check.message for check in question.checks)
        verdicts[question.name] = (Verdict.HELD if question.status in UNGRADED else verdict), message
    return verdicts
