"""A student's own errors, such as a syntax error or a missing import, each with its line.

They come from a run that meets no test. In grading, the code could choose an error's text, class or line by what the
hidden tests gave it. So the graded run decides only whether this one is worth its time.
"""

from __future__ import annotations

from contextlib import suppress

import msgspec

from autograder.course.model import Assignment, Files, Role
from autograder.errors import UnclearSubmission
from autograder.examiner.messages import OWN_ERRORS, Purpose, printable
from autograder.grading.backends.base import Worker
from autograder.grading.runs import PreparedAssignment, run_checks
from autograder.grading.script import Script
from autograder.grading.supervisor import GraderFault
from autograder.intake import read_work
from autograder.intake.model import Fate, Notebook, Work
from autograder.pysource import lexical
from autograder.results import OwnError, Result, Status

MAX_ERRORS = 10

_Found = tuple[int | str, int, str, str, bool]  # the fields of the candidate's `FoundError`
_WRONG = (Status.FAILED, Status.ERROR, Status.UNANSWERED)


def may_have_own_errors(assignment: Assignment, result: Result) -> bool:
    """Whether points were lost, and grading met an error in a cell, an unknown name, or a module that may not load."""
    failing = [check for question in result.questions for check in question.checks if check.status is not Status.PASSED]
    if result.is_empty or not failing:
        return False
    if result.incidents or any(name in check.message for check in failing for name in ("NameError", "ImportError")):
        return True
    return assignment.runner.imports_the_work and any(
        question.checks and all(check.status in _WRONG for check in question.checks) for question in result.questions
    )


def find_own_errors(prepared: PreparedAssignment, worker: Worker, work: Work, files: Files) -> list[OwnError]:
    """In the order in which the code meets them. `files` are the submission as it was handed in."""
    assignment = prepared.assignment
    found = _run(prepared, worker, work)
    # A script that reads its input at once cannot be imported, and if the reference is one, it was never meant to be.
    may_be_scripts = any(isinstance(place, str) and not is_in_the_text for _, (place, *_, is_in_the_text) in found)
    reference = may_be_scripts and assignment.reference and read_work(assignment, assignment.reference)
    scripts = {error[0] for _, error in _run(prepared, worker, reference) if not error[-1]} if reference else set()
    from_tests = _names_from_test_cells(assignment)
    errors: dict[object, OwnError] = {}
    for notebook, (place, line, message, undefined, is_in_the_text) in found:
        is_excused = undefined in from_tests or (isinstance(place, str) and place in scripts and not is_in_the_text)
        if not is_excused and (error := _located(work, files, notebook, place, line, printable(message, 300))):
            errors.setdefault(undefined or error, error)
    return list(errors.values())[:MAX_ERRORS]


def _run(prepared: PreparedAssignment, worker: Worker, work: Work) -> list[tuple[Notebook, _Found]]:
    """Code that crashes this run, or hangs it, has no errors to show."""
    assignment, found = prepared.assignment, list[tuple[Notebook, _Found]]()
    modules = [path for path in assignment.editable if path.endswith(".py") and path in work.files]
    modules *= assignment.runner.imports_the_work
    with suppress(UnclearSubmission, GraderFault, msgspec.DecodeError):
        logs = run_checks(prepared, worker, work, {}, purpose=Purpose.ERRORS, modules=modules)
        for notebook, log in zip(work.notebooks, logs, strict=False):
            reported = msgspec.json.decode(log.shown.get(OWN_ERRORS, "[]"), type=list[_Found])
            found += [(notebook, error) for error in reported[: 10 * MAX_ERRORS]]
    return found


def _names_from_test_cells(assignment: Assignment) -> set[str]:
    """An answer may rely on a name that a test cell binds, and no test cell has run."""
    tests = [cell.source for template in assignment.templates for cell in template.cells if cell.role is Role.TEST]
    return {name for source in tests for name in lexical.bindings(source) | lexical.imports(source)}


def _located(
    work: Work, files: Files, notebook: Notebook, place: int | str, line: int, message: str
) -> OwnError | None:
    """The error as the student can find it in their own file. None if the candidate named no line of theirs."""
    question, offset = "", 0
    if isinstance(place, str):
        source, where = lexical.python_text(work.files.get(place, b"")), place
    else:
        positions = dict(enumerate(Script(notebook).positions))
        if (position := positions.get(place)) is None or not notebook.cells[position].edited:
            return None
        source, question = notebook.cells[position].source, notebook.cells[position].question or ""
        where = f"your answer to {question}" if question else f"cell {position + 1}"
        where = f"{notebook.name}, {where}" if len(work.notebooks) > 1 else where
        for path, data in files.items() if notebook.is_script else ():
            if work.fates.get(path) is Fate.GRADED and source in (text := lexical.python_text(data)):
                where, offset = path, text.partition(source)[0].count("\n")
    lines = source.rstrip().split("\n")
    if not source or line < 1:
        return None
    line = min(line, len(lines))  # an unfinished statement is reported after the end
    return OwnError(printable(where), line + offset, printable(lines[line - 1].strip(), 200), message, question)
