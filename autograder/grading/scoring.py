"""From the outcomes of checks to the points of questions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from hashlib import sha1

from msgspec.structs import replace

from autograder.course.model import Assignment, Question, Role
from autograder.examiner.messages import Outcome, printable
from autograder.grading.answer_digest import answer_digest
from autograder.grading.forbidden import breach_note, forbidden_use
from autograder.grading.hints import DIGEST
from autograder.intake.model import Cell, Work
from autograder.pysource import lexical
from autograder.results import (
    UNGRADED,
    CheckOutline,
    CheckResult,
    Outline,
    QuestionOutline,
    QuestionResult,
    Result,
    Status,
)

_NOTHING = Fraction()
_MAX_ANSWER = 100_000
_BY_WEIGHT = (Status.GRADER_ERROR, Status.HELD, Status.TIMEOUT, Status.FAILED, Status.ERROR, Status.UNANSWERED)


def ungraded(outline: Outline, status: Status, problem: str) -> Result:
    return Result(
        [QuestionResult(question.name, status, None) for question in outline.questions], printable(problem, 5000)
    )


def held_check(check: CheckOutline) -> CheckResult:
    """The result of a check that no submission can be given, because of the check itself."""
    if check.broken:
        why = f"The reference solution fails it: {check.broken}\nMend the test or the reference; `validate` shows more."
    else:
        why = (
            f"It cannot run sealed: {check.unsealable}\n`validate` shows a probe that would seal it. Or let it run "
            "beside the student's code: pass --allow-unsealed, or list it under `unsealed` in assignment.toml."
        )
    cause = "the reference solution fails the check" if check.broken else "the check cannot run sealed"
    return CheckResult(check.id, Status.HELD, None, why, cause=cause)


def check_result(check: CheckOutline, outcome: Outcome) -> CheckResult:
    if outcome.status is Status.PASSED:
        return CheckResult(check.id, Status.PASSED, check.points)
    share = min(max(outcome.share or _NOTHING, _NOTHING), Fraction(1))
    points = None if outcome.status in UNGRADED else check.points * share
    result = CheckResult(check.id, outcome.status, points, outcome.message, outcome.example, outcome.behaviour)
    result.cause, result.traceback = outcome.cause, outcome.traceback
    if outcome.status not in UNGRADED:
        result.failure, result.remark = outcome.failure, outcome.remark
        result.wrong_entries = outcome.wrong_entries | {DIGEST: (outcome.behaviour, "")}
    return result


def explain_by_second_run(result: CheckResult, second: Outcome, slips: tuple[str, ...]) -> None:
    """For a check that stays lost. What it does beside right versions of the earlier `slips` shows its own slip."""
    names, remark = " and ".join(f"`{name}`" for name in slips), ""
    if second.status is Status.PASSED:
        result.wrong_entries, remark = {}, f"It passes with a right {names}, so mend that first."
    elif second.status in (Status.FAILED, Status.ERROR):
        result.failure = second.failure
        result.wrong_entries = second.wrong_entries | {DIGEST: (second.behaviour, "")}
        remark = f"It fails even with a right {names}, so this answer has a slip of its own."
    if slips:
        result.remark = f"{result.remark}\n{remark}".strip()


class Scorer:
    """Scores one submission's questions. `outcomes` are those that count, by check."""

    def __init__(self, assignment: Assignment, work: Work, overlay: str, outcomes: Mapping[str, Outcome]) -> None:
        self._assignment, self._work, self._overlay, self._outcomes = assignment, work, overlay, outcomes
        self._questions = {question.name: question for question in assignment.questions}
        self._answers: defaultdict[str | None, list[Cell]] = defaultdict(list)
        self._added_code = False
        for notebook in work.notebooks:
            for cell in notebook.cells:
                if cell.role in (Role.ANSWER, Role.ADDED):
                    self._answers[cell.question].append(cell)
                self._added_code |= cell.role is not Role.ANSWER and cell.kind == "code" and cell.edited
        self._tasks = {cell.question for each in assignment.templates for cell in each.cells if cell.role is Role.TEXT}

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The student's top-level statements, by the names that they bind."""
        cells = (cell for notebook in self._work.notebooks for cell in notebook.cells)
        return lexical.definition_texts([*(c.source for c in cells if c.edited and c.kind == "code"), self._overlay])

    def _written(self, question: Question) -> str:
        """The student's code for the question's names, wherever it stands."""
        return "\n\n".join(
            dict.fromkeys(self.definitions[name].strip("\n") for name in question.names if name in self.definitions)
        )

    def question(self, outline: QuestionOutline, checks: Mapping[str, CheckResult]) -> QuestionResult:
        """The question's result from those of its checks. A written answer is left for a marker."""
        question, cells = self._questions[outline.name], self._answers[outline.name]
        edited = [cell for cell in cells if cell.edited]
        text = "\n\n".join(cell.source for cell in cells) if edited else self._written(question)
        result = QuestionResult(outline.name, Status.UNMARKED, None, answer=printable(text, _MAX_ANSWER))
        result.answer_digest = answer_digest(
            text, self._work, outline.name, manual=outline.manual, is_task=outline.name in self._tasks
        )
        if not outline.manual:
            result.checks = [checks[check.id] for check in outline.checks if check.id in checks]
            self._score(result, question, untouched=bool(cells) and not edited and not self._added_code)
        elif not edited and outline.name not in self._tasks:
            result.status, result.points = Status.UNANSWERED, _NOTHING
        return result

    def _score(self, result: QuestionResult, question: Question, untouched: bool) -> None:
        """Fill in the status, points and notes. `untouched` says that the student wrote nothing for it."""
        failing = [check for check in result.checks if check.status is not Status.PASSED]
        for check in failing:
            if check.status is Status.UNANSWERED:
                if (written := self._written(question)) and not lexical.is_stub(written):
                    check.status = Status.ERROR  # they did answer, but it does not load, or it calls what is blank
            elif untouched and check.status in (Status.FAILED, Status.ERROR) and not check.points:
                check.status, check.behaviour, check.example = Status.UNANSWERED, "", None
            if check.status is Status.UNANSWERED:
                check.failure, check.traceback = None, ""
        if any(check.failure and not check.failure.at_an_edge for check in failing):  # so it is no matter of edges
            for check in failing:
                check.failure = check.failure and replace(check.failure, at_an_edge=False)
        statuses = {check.status for check in failing}
        result.status = next((status for status in _BY_WEIGHT if status in statuses), Status.PASSED)
        earned = sum((check.points for check in result.checks if check.points), _NOTHING)
        outcomes = (self._outcomes[check.id] for check in result.checks if check.id in self._outcomes)
        use = forbidden_use(self._assignment, question, outcomes)
        if result.status in UNGRADED:
            result.points_if_failed = _NOTHING if use or question.rules.all_or_nothing else earned
            return
        result.points = earned
        if result.status is Status.UNANSWERED and len(failing) < len(result.checks):
            result.status = Status.FAILED
        if use and result.status is not Status.UNANSWERED:
            result.status, result.points = Status.FAILED, _NOTHING
            result.behaviour = sha1(use.encode(errors="replace")).hexdigest()[:16]
            result.notes.append(printable(breach_note(use)))
            return
        if failing and question.rules.all_or_nothing and result.points:
            result.points = _NOTHING
            result.notes.append("This question earns its points only when every check passes.")
        if failing and result.status is not Status.UNANSWERED:
            result.behaviour = sha1(str([(check.id, check.behaviour) for check in failing]).encode()).hexdigest()[:16]
        if stand_ins := sorted({name for check in result.checks for name in check.stand_ins}):
            result.notes.append(
                f"Your {question.name} was also checked with a right {' and '.join(stand_ins)} in place of yours, "
                "so that the slip costs you only once."
            )
