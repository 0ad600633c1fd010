"""Mistakes that loading lets through, found without grading anything."""

from __future__ import annotations

import builtins
import pkgutil
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from importlib.util import find_spec

from autograder.authoring.places import Places
from autograder.course.authored import (
    ALTERNATIVES,
    EQUIVALENTS,
    MISTAKES,
    RUBRIC,
    read_python,
)
from autograder.course.findings import Finding, problem, warning
from autograder.course.model import Assignment, Role
from autograder.pysource.lexical import bindings, python_text, words
from autograder.results import format_points

_SHORT_NAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "nn": "torch.nn", "F": "torch.nn.functional"}


def unusable_reference(assignment: Assignment, places: Places) -> list[Finding]:
    """Why grading it would tell nothing more."""
    errors = [] if assignment.reference else [f"{places.public}: there is no solution to prove the tests with."]
    for name, content in assignment.reference.items():
        if name.endswith(".py"):
            read_python(content, places.solutions / name, errors)
    if not errors and (script := assignment.reference.get("reference.py")) is not None:
        wanted = sorted({name for question in assignment.questions if not question.manual for name in question.names})
        is_declared = any(cell.role is Role.ANSWER and bindings(cell.source) for cell in assignment.templates[0].cells)
        if is_declared and words(python_text(script)).isdisjoint(wanted):
            asked = ", ".join(wanted) or "nothing"
            errors.append(f"{places.reference}: it defines none of what the answer cells ask for, which is {asked}.")
    return list(map(Finding, errors))


def lint(assignment: Assignment, places: Places) -> Iterator[Finding]:
    """Findings about file names, settings and rubrics, and those peculiar to the assignment's kind."""
    yield from _misnamed_files(places)
    for name in (name for name in assignment.settings.preload if not find_spec(name.partition(".")[0])):
        yield warning(places.config, f"`preload` has {name}, which is not installed.")
    yield from _forbidden_names(assignment, places)
    if not assignment.questions and not assignment.runner.tests_name_questions:
        yield problem(places.public, "it has no question. Mark a cell as an answer in its metadata.")
    for question in assignment.questions:
        gains = sum(item.points for item in question.rubric if item.points > 0)
        if gains and gains < (question.points or 0):
            worth = f"{format_points(question.points)} points, but its items give only {float(gains):g}"
            yield warning(f"{places.solutions / RUBRIC}, [{question.name}]", f"the question is worth {worth}.")
    yield from places.kind.lint(assignment, places)


def _misnamed_files(places: Places) -> Iterator[Finding]:
    known = [MISTAKES, ALTERNATIVES, RUBRIC, EQUIVALENTS]
    for path in sorted(places.solutions.glob("[!.]*")):
        if path.name not in known and (near := get_close_matches(path.name.lower(), known, n=1, cutoff=0.85)):
            yield problem(path, f"it is not read under this name. Rename it to {near[0]}.")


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
