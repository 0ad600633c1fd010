"""Slips that loading lets through, found without grading anything."""

from __future__ import annotations

import builtins
import pkgutil
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from importlib.util import find_spec
from pathlib import PurePosixPath

from autograder.authoring.findings import Finding, problem, warning
from autograder.authoring.places import Places
from autograder.course.authored import (
    ALTERNATIVES,
    EQUIVALENTS,
    MISTAKES,
    RUBRIC,
    read_python,
)
from autograder.course.model import Assignment, Role
from autograder.course.slips import suggest
from autograder.pysource.lexical import bindings, python_text
from autograder.pysource.statements import statements
from autograder.results import format_points

_MARKS = ("question", "points", "parametrize")
_SELF_CHECK = re.compile(r"""^autograder\.check\(["'](\w+)["']\)""", re.MULTILINE)
_SHORT_NAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "nn": "torch.nn", "F": "torch.nn.functional"}


def unusable_reference(assignment: Assignment, places: Places) -> list[Finding]:
    """Why grading it would tell nothing more."""
    slips: list[str] = []
    for name, content in assignment.reference.items():
        if name.endswith(".py"):
            read_python(content, places.solutions / name, slips)
    if not slips and (script := assignment.reference.get("reference.py")) is not None and places.is_native:
        cells = [cell for cell in assignment.templates[0].cells if cell.role is Role.ANSWER and cell.kind == "code"]
        wanted = sorted({name for cell in cells for name in bindings(cell.source)})
        if not {*wanted} & {*re.findall(r"\w+", python_text(script))}:
            asked = ", ".join(wanted) or "nothing"
            slips.append(f"{places.reference}: it defines none of what the answer cells ask for, which is {asked}.")
    return list(map(Finding, slips))


def lint(assignment: Assignment, places: Places) -> Iterator[Finding]:
    yield from _misnamed_files(places)
    yield from _test_findings(assignment, places)
    for name in (name for name in assignment.settings.preload if not find_spec(name.partition(".")[0])):
        yield warning(places.config, f"`preload` has {name}, which is not installed.")
    yield from _forbidden_names(assignment, places)
    if not assignment.questions:
        yield problem(places.public, "it has no question. Mark a cell as an answer in its metadata.")
    for question in assignment.questions:
        gains = sum(item.points for item in question.rubric if item.points > 0)
        if gains and gains < (question.points or 0):
            worth = f"{format_points(question.points)} points, but its items give only {float(gains):g}"
            yield warning(f"{places.solutions / RUBRIC}, [{question.name}]", f"the question is worth {worth}.")
    if places.is_native:
        yield from _template_findings(assignment, places)


def _misnamed_files(places: Places) -> Iterator[Finding]:
    known = [MISTAKES, ALTERNATIVES, RUBRIC, EQUIVALENTS]
    for path in sorted(places.solutions.glob("[!.]*")):
        if path.name not in known and (near := get_close_matches(path.name.lower(), known, n=1, cutoff=0.85)):
            yield problem(path, f"it is not read under this name. Rename it to {near[0]}.")
    for path in sorted([*places.solutions.glob("*.py"), *places.public.glob("*.py")]) if places.is_native else ():
        if not path.match("test_*.py") and re.search(rb"^def test_\w+\(.*student", path.read_bytes(), re.MULTILINE):
            yield problem(path, "its tests never run. Give it a name that begins with test_.")


def _test_findings(assignment: Assignment, places: Places) -> Iterator[Finding]:
    for folder, files in ((places.solutions, assignment.hidden_tests), (places.public, assignment.visible_tests)):
        for name in (name for name in files if places.is_native and PurePosixPath(name).match("test_*.py")):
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


def _template_findings(assignment: Assignment, places: Places) -> Iterator[Finding]:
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


def _forbidden_names(assignment: Assignment, places: Places) -> Iterator[Finding]:
    """A misspelt name would forbid nothing, and no one would notice."""
    own = [name for question in assignment.questions for name in question.rules.forbid]
    local = {path.partition("/")[0].removesuffix(".py") for path in assignment.files}
    for name in dict.fromkeys([*assignment.settings.forbid, *own]):
        root, dot, rest = name.partition(".")
        if root in local:
            continue
        if hasattr(builtins, root) or find_spec(root):
            if dot and not _exists(f"builtins.{name}" if hasattr(builtins, root) else name):
                yield problem(places.config, f"`forbid` has {name}, but {root} has no {rest}. Check its spelling.")
        elif meant := _SHORT_NAMES.get(root) or next(iter(get_close_matches(root, _modules(), n=1, cutoff=0.85)), ""):
            yield problem(places.config, f"`forbid` has {name}, which forbids nothing. Write {meant}{dot}{rest}.")
        elif dot or _exists(f"numpy.{root}"):  # a package that is not installed here may be a student's
            advice = "Give a function's full name, such as numpy.mean."
            yield warning(places.config, f"`forbid` has {name}, but there is no module {root} here. {advice}")


@cache
def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules()]


def _exists(name: str) -> bool:
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True
