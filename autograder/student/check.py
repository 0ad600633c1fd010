"""A student's own run of the visible tests. It needs only the release, and no sandbox."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.course.model import PYTEST, Assignment, Role
from autograder.course.notebooks import read_notebook
from autograder.course.released import StudentCopy, load_released
from autograder.errors import AutograderError
from autograder.grading.forbidden import breach_note, forbidden_use
from autograder.grading.grader import Grader
from autograder.grading.visible import answers_by_question, without_empty_passes
from autograder.intake import read_work
from autograder.intake.model import Work
from autograder.intake.repair.restoring import typed_since_release
from autograder.results import OwnError, Status


@dataclass
class CheckedQuestion:
    """How one question fared in the visible tests."""

    name: str
    status: Status
    failures: list[tuple[str, str]]  # each check's description and message
    checks: int
    notes: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if self.status is Status.UNANSWERED:
            return "not answered yet"
        if self.status is Status.PASSED:
            return "ok" if self.checks else "no visible checks"
        if self.failures:
            return f"{len(self.failures)} of {self.checks} checks fail"
        return "has an error" if self.status is Status.ERROR else "not allowed"


@dataclass(repr=False)
class CheckReport:
    """What `check` found. It is true if every visible check passes, and nothing makes that pass meaningless."""

    questions: list[CheckedQuestion]
    notes: list[str]
    problems: list[str] = field(default_factory=list)  # why grading may fail what passes here
    unwritten: list[str] = field(default_factory=list)  # the written questions without an answer

    @property
    def passed(self) -> bool:
        return not self.problems and all(question.status is Status.PASSED for question in self.questions)

    def __bool__(self) -> bool:
        return self.passed

    def _ipython_display_(self) -> None:
        """`check` has printed it already."""

    def __str__(self) -> str:
        lines = [f"note: {note}" for note in self.notes]
        for question in self.questions:
            lines.append(f"{question.name}: {question.verdict}")
            lines += [f"  {note}" for note in question.notes]
            for description, message in question.failures if question.status is not Status.UNANSWERED else ():
                lines += [f"  - {description}", *(f"      {line}" for line in message.splitlines())]
        lines += [f"problem: {problem}" for problem in self.problems]
        if self.passed:
            ran = "The visible checks pass" if any(each.checks for each in self.questions) else "No visible check ran"
            lines.append(f"{ran}. Hidden checks remain, so read each contract once more.")
        if self.passed and self.unwritten:
            lines.append(f"You are not done: {', '.join(self.unwritten)} still lacks a written answer.")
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
        report = _check_file(load_released(Path(folder), Path(target) if target else None))
    if not quiet:
        print(report)
    return report


def _check_file(copy: StudentCopy) -> CheckReport:
    """Grade the file as the instructor will, with the visible tests and in a process of its own."""
    assignment, files = copy.assignment, copy.files
    with Grader(assignment, jobs=1, sandbox=False, visible=True) as grader:
        result, outline = grader.grade(files), grader.outline
        if result.problem:
            raise AutograderError(result.problem)
        work, manual = read_work(assignment, files), [each.name for each in outline.questions if each.manual]
        tested = [each for each in without_empty_passes(assignment, work, result).questions if each.name not in manual]
        unchecked = [each.name for each in tested if each.status is Status.PASSED and not each.checks]
        errors = grader.own_errors(files) if unchecked else []
    descriptions = {each.id: each.description for question in outline.questions for each in question.checks}
    report = CheckReport([], [*result.incidents, *_replacements(copy)], list(_problems(copy)))
    for question in tested:
        failing = [(descriptions[c.id], c.message) for c in question.checks if c.status is not Status.PASSED]
        checked = CheckedQuestion(question.name, question.status, failing, len(question.checks), question.notes)
        if question.name in unchecked and (own := list(_errors_in(work, question.name, errors))):
            checked.status, checked.notes = Status.ERROR, own
        report.questions.append(checked)
    report.unwritten = [name for name in manual if not _is_written(assignment, work, name)]
    for name in report.unwritten:
        how = f". In a .py file, start it with a comment line `# {name}:`" * work.notebooks[0].is_script
        report.notes.append(f"the written question {name} has no answer yet{how}")
    return report


def _errors_in(work: Work, question: str, errors: list[OwnError]) -> Iterator[str]:
    """The errors in one question's answer, in words."""
    lines = {line.strip() for cell in answers_by_question(work).get(question, ()) for line in cell.source.split("\n")}
    return (f"{error.place}, line {error.line}: {error.message}" for error in errors if error.source in lines)


def _is_written(assignment: Assignment, work: Work, question: str) -> bool:
    """Prose from elsewhere in the file is shown to the marker, to be safe, but it is no answer."""
    is_task = any(c.question == question and c.role is Role.TEXT for each in assignment.templates for c in each.cells)
    cells = (cell for notebook in work.notebooks for cell in notebook.cells)
    return is_task or any(cell.question == question and cell.edited and not cell.is_gathered for cell in cells)


def _replacements(copy: StudentCopy) -> list[str]:
    return [f"you edited {path}, but grading uses the released one, and so did this check" for path in copy.replaced]


def _problems(copy: StudentCopy) -> Iterator[str]:
    """The student's edits that grading will undo, and that cannot be undone here."""
    for path in copy.changed:
        yield f"{path} has been changed, and grading uses the released one. Unzip that again."
    for name, data in copy.files.items() if copy.assignment.runner.tests_are_cells and not copy.is_recorded else ():
        for cell in read_notebook(data, name) if name.endswith(".ipynb") else ():
            marks = cell.nbgrader
            is_test = marks.get("grade") and not marks.get("task")
            is_restored = "checksum" in marks and not marks.get("solution") and (is_test or cell.kind == "code")
            if is_restored and typed_since_release(replace(cell, kind="code")) is None:
                yield f"the cell {marks.get('grade_id')} was edited, and grading uses the released one. Put that back."


def _check_namespace(namespace: dict[str, Any], folder: Path, question: str | None) -> CheckReport:
    """Run the tests on the names that the student's session has now."""
    from autograder.student.live import run_live

    copy = load_released(folder, None, any_notebook=True)
    assignment = copy.assignment
    if assignment.runner != PYTEST:  # test cells run among the other cells, and a program's tests import its files
        return _only(_check_file(copy), question)
    names = [each.name for each in assignment.questions if not each.manual]
    _require_question(question, names)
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
    for name in names:
        if question in (None, name):
            questions.setdefault(name, CheckedQuestion(name, Status.PASSED, [], 0))
    edited = [f"{path} has been edited, and grading uses the released one. Unzip that again." for path in copy.replaced]
    return CheckReport(list(questions.values()), [], [*edited, *_problems(copy)])


def _only(report: CheckReport, question: str | None) -> CheckReport:
    """The report on the saved file, for a call from a notebook."""
    _require_question(question, [each.name for each in report.questions])
    report.questions = [each for each in report.questions if question in (None, each.name)]
    report.notes.insert(0, "this checked your work as it was last saved")
    return report


def _require_question(question: str | None, names: list[str]) -> None:
    if question is not None and question not in names:
        raise AutograderError(f"There is no question {question!r} with checks. There are: {', '.join(names)}.")
