"""Mistakes in a template and its pytest files that loading lets through."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import PurePosixPath

from autograder.course.findings import Finding, problem, suggest, warning
from autograder.course.kind import Locations
from autograder.course.model import Assignment, Role
from autograder.pysource.lexical import python_text
from autograder.pysource.statements import statements

_MARKS = ("question", "points", "parametrize")
_SELF_CHECK = re.compile(r"""^autograder\.check\(["'](\w+)["']\)""", re.MULTILINE)


def lint(assignment: Assignment, places: Locations) -> Iterator[Finding]:
    for path in sorted([*places.solutions.glob("*.py"), *places.public.glob("*.py")]):
        if not path.match("test_*.py") and re.search(rb"^def test_\w+\(.*student", path.read_bytes(), re.MULTILINE):
            yield problem(path, "its tests never run. Give it a name that begins with test_.")
    yield from _test_findings(assignment, places)
    yield from _template_findings(assignment, places)


def _test_findings(assignment: Assignment, places: Locations) -> Iterator[Finding]:
    """Misspelt marks, tests that hide each other, and visible tests that ask for the reference."""
    for folder, files in ((places.solutions, assignment.hidden_tests), (places.public, assignment.visible_tests)):
        for name in (name for name in files if PurePosixPath(name).match("test_*.py")):
            tests = set()
            for number, line in enumerate(python_text(files[name]).split("\n"), 1):
                place = f"{folder / name}, line {number}"
                if (mark := re.search(r"pytest\.mark\.(\w+)", line)) and mark[1] not in _MARKS:
                    for meant in get_close_matches(mark[1], _MARKS, n=1, cutoff=0.8):
                        yield problem(place, f"there is no mark {mark[1]}. Did you mean {meant}?")
                if folder is places.public and re.match(r"\s*def test_\w+\(.*\breference\b", line):
                    yield problem(place, "a visible test has no `reference`. Write out the expected value.")
                if test := re.match(r"def (test_\w+)", line):
                    if test[1] in tests:
                        yield problem(place, f"{test[1]} is defined again, so the first never runs. Rename one.")
                    tests.add(test[1])


def _template_findings(assignment: Assignment, places: Locations) -> Iterator[Finding]:
    checked = [question.name for question in assignment.questions if not question.manual]
    template = assignment.templates[0]
    for cell, place in zip(template.cells, places.cells[template.name], strict=True):
        if cell.kind != "code":
            continue
        errors = [each.error for each in statements(cell.source) if isinstance(each.error, SyntaxError)]
        if errors and cell.role is not Role.ANSWER:  # a stub may have gaps to fill
            yield problem(f"{place}, line {errors[0].lineno}", f"it is not valid Python: {errors[0].msg}.")
        for name in (name for name in _SELF_CHECK.findall(cell.source) if name not in checked):
            yield problem(place, f"it checks {name}, which is no question. {suggest(name, checked)}")
        if cell.role is not Role.ANSWER and any(each.is_stub for each in statements(cell.source)):
            yield warning(place, 'it looks like an answer cell, but its metadata lacks "solution": true.')
