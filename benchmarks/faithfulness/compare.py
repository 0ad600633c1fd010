"""Grades cases sealed, and sets each verdict beside that of plain Python."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from textwrap import indent

from autograder import AutograderError, Grader
from autograder.course import load_assignment
from autograder.results import Result, Status
from benchmarks.faithfulness.cases import ASSIGNMENT, Batch, Case, Format, Question, written
from benchmarks.faithfulness.plain import plain_errors


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    HELD = "held"
    BROKEN = "broken"  # the grader itself failed, which never agrees with plain Python


_VERDICTS = {Status.PASSED: Verdict.PASS, Status.HELD: Verdict.HELD, Status.GRADER_ERROR: Verdict.BROKEN}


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
    together = _compare_together(cases, format, copies) if cases else []
    if len(together) < 2 or not all(Verdict.BROKEN in each.sealed for each in together):
        return together
    # Halve the batch to find the case that breaks the grader. If none does alone, the whole batch is to blame.
    middle = len(cases) // 2
    apart = compare(cases[:middle], format, copies) + compare(cases[middle:], format, copies)
    return apart if any(Verdict.BROKEN in each.sealed for each in apart) else together


def _compare_together(cases: Sequence[Case], format: Format, copies: int) -> list[Comparison]:
    batch = Batch.of(cases, format)
    errors = plain_errors(batch)
    try:
        with written(batch.course_files()) as course, Grader(load_assignment(course, ASSIGNMENT), jobs=1) as grader:
            graded = [_verdicts(batch, grader.grade(batch.submission())) for _ in range(copies)]
    except AutograderError as refusal:
        graded = [{question.name: (Verdict.BROKEN, str(refusal)) for question in batch.questions}]
    comparisons = []
    for case, question, error in zip(cases, batch.questions, errors, strict=True):
        verdicts, messages = zip(*(copy[question.name] for copy in graded), strict=True)
        comparisons.append(Comparison(case, format, question, error, Counter(verdicts), max(messages, key=len)))
    return comparisons


def _verdicts(batch: Batch, result: Result) -> dict[str, tuple[Verdict, str]]:
    """Each question's verdict and message. Of two test cells, the first that does not pass decides."""
    graded = {each.name: each for each in result.questions}
    verdicts = {}
    for question in batch.questions:
        parts = [graded[name] for name in question.checks]
        deciding = next((part for part in parts if part.status is not Status.PASSED), parts[-1])
        message = result.problem or "\n".join(check.message for check in deciding.checks)
        verdicts[question.name] = _VERDICTS.get(deciding.status, Verdict.FAIL), message
    return verdicts
