"""A student's own run of the visible tests. It needs only the release, and no sandbox."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.course.released import load_released
from autograder.errors import AutograderError
from autograder.grading.forbidden import breach_note, forbidden_use
from autograder.grading.grader import Grader
from autograder.results import Status

_MARKS = {Status.PASSED: "ok", Status.UNANSWERED: "not answered yet"}


@dataclass
class CheckedQuestion:
    """How one question fared in the visible tests."""

    name: str
    status: Status
    failures: list[tuple[str, str]]  # each check's description and message
    checks: int
    notes: list[str] = field(default_factory=list)


@dataclass(repr=False)
class CheckReport:
    """What `check` found. It is true if every visible check passes."""

    questions: list[CheckedQuestion]
    notes: list[str]

    @property
    def passed(self) -> bool:
        return all(question.status is Status.PASSED for question in self.questions)

    def __bool__(self) -> bool:
        return self.passed

    def _ipython_display_(self) -> None:
        """`check` has printed it already."""

    def __str__(self) -> str:
        lines = [f"note: {note}" for note in self.notes]
        for question in self.questions:
            failed = (
                f"{len(question.failures)} of {question.checks} checks fail" if question.failures else "not allowed"
            )
            lines.append(f"{question.name}: {_MARKS.get(question.status, failed)}")
            lines += [f"  {note}" for note in question.notes]
            for description, message in question.failures if question.status not in _MARKS else ():
                lines += [f"  - {description}", *(f"      {line}" for line in message.splitlines())]
        if self.passed:
            lines.append("The visible checks pass. Hidden checks remain, so read each contract once more.")
        return "\n".join(lines)


def check(target: str | Path | None = None, *, folder: str | Path = ".", quiet: bool = False) -> CheckReport:
    """Run the visible tests, print what came of them, and return it.

    In a notebook they run on the functions as they now stand, and `target` may name one question. Otherwise, or where
    `target` is a file, they run on that notebook or `.py` file from top to bottom, as they will in grading.
    """
    is_file = isinstance(target, Path) or str(target).endswith((".ipynb", ".py", ".zip"))
    namespace = sys._getframe(1).f_globals
    if not is_file and (target is not None or "get_ipython" in namespace):
        report = _check_namespace(namespace, Path(folder), str(target) if target else None)
    else:
        report = _check_file(Path(folder), Path(target) if target else None)
    if not quiet:
        print(report)
    return report


def _check_file(folder: Path, file: Path | None) -> CheckReport:
    """Run the file from top to bottom in a process of its own, and then its tests."""
    assignment, files = load_released(folder, file)
    with Grader(assignment, jobs=1, sandbox=False, visible=True) as grader:
        result, outline = grader.grade(files), grader.outline
    if result.problem:
        raise AutograderError(result.problem)
    descriptions = {each.id: each.description for question in outline.questions for each in question.checks}
    questions = []
    for question in result.questions:
        failing = [(descriptions[c.id], c.message) for c in question.checks if c.status is not Status.PASSED]
        if question.checks or question.notes:
            questions.append(
                CheckedQuestion(question.name, question.status, failing, len(question.checks), question.notes)
            )
    blank = [
        question.name for question in result.questions if not question.checks and question.status is Status.UNANSWERED
    ]
    return CheckReport(
        questions, result.incidents + [f"the written question {name} has no answer yet" for name in blank]
    )


def _check_namespace(namespace: dict[str, Any], folder: Path, question: str | None) -> CheckReport:
    """Run the tests on the names that the student's session has now."""
    from autograder.student.live import run_live

    assignment, _ = load_released(folder, None, any_notebook=True)
    names = [each.name for each in assignment.questions if not each.manual]
    if question is not None and question not in names:
        raise AutograderError(f"There is no question {question!r} with checks. There are: {', '.join(names)}.")
    questions = {}
    for name, outcomes in run_live(assignment, folder.resolve(), namespace, question).items():
        failing = [(check, outcome) for check, outcome in outcomes if outcome.status is not Status.PASSED]
        status = failing[0][1].status if failing else Status.PASSED
        failures = [(each.description, outcome.message) for each, outcome in failing]
        checked = questions[name] = CheckedQuestion(name, status, failures, len(outcomes))
        rules = next(each for each in assignment.questions if each.name == name)
        use = forbidden_use(assignment, rules, (outcome for _, outcome in outcomes))
        if use and status is not Status.UNANSWERED:
            checked.status, checked.notes = Status.FAILED, [breach_note(use)]
    return CheckReport(list(questions.values()), [])
