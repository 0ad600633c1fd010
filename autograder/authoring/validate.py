"""Proves an assignment sound, or says all that is wrong with it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from autograder.authoring import soundness
from autograder.authoring.equivalents import Mark, read_marks
from autograder.authoring.findings import Validation
from autograder.authoring.leaks import leaks
from autograder.authoring.lint import lint, unusable_reference
from autograder.authoring.mutants import mutants as make_mutants
from autograder.authoring.mutation import MutationTest
from autograder.authoring.places import Places
from autograder.authoring.try_it import try_it_findings
from autograder.course import assignment_names, kind_of, load_assignment, register
from autograder.course.authored import EQUIVALENTS
from autograder.course.findings import AuthoringErrors, Finding, problem
from autograder.course.model import Assignment, Role
from autograder.errors import AutograderError
from autograder.grading.grader import Grader
from autograder.grading.script import plan_for
from autograder.results import Status, format_points

Progress = Callable[[int, int], None]
_REPEATED = "repeats that of"
# Of pytest's account of a file that does not load, only the author's own lines help.
_LIBRARY_FRAME = re.compile(r"^(?:(?:/|<frozen |[A-Z]:\\).*: in .*\n(?: .*\n)*|Hint: make sure .*\n)", re.MULTILINE)


class Validations(list[Validation]):
    """True only if every assignment is sound."""

    def __bool__(self) -> bool:
        return all(self)


def validate(
    name: str | None = None,
    *,
    course: str | Path = ".",
    mutants: bool = True,
    jobs: int | None = None,
    progress: Progress = lambda done, total: None,
) -> Validations:
    """Validate one assignment, or all. `progress` counts each assignment's mutants."""
    course = Path(course)
    return Validations(_validate(course, each, mutants, jobs, progress) for each in names_to_validate(course, name))


def names_to_validate(course: Path, name: str | None) -> list[str]:
    """A folder that lacks only its settings is among them, so that it is reported rather than passed over."""
    name = name and register(course, name)
    names = sorted({*assignment_names(course), *kind_of(course).unfinished()})
    if not names or (name is not None and name not in names):
        load_assignment(course, name or "")  # raises, and says what there is
    return names if name is None else [name]


def _validate(course: Path, name: str, mutants: bool, jobs: int | None, progress: Progress) -> Validation:
    """First what can be found by reading, and then, if the reference is usable, what takes grading."""
    report, assignment, kind = Validation(name), None, kind_of(course, name)
    if finding := kind.unfinished().get(name):
        report.add([finding])
        return report
    with _reporting(report):
        try:
            assignment = load_assignment(course, name)
        except AuthoringErrors as errors:
            report.add(map(Finding, errors.messages))
            assignment = errors.rest
    with _reporting(report):
        said = "\n".join(report.problems)  # the loaders refuse bad ids too
        faults = (text for text in kind.release_faults(name) if text not in said)
        report.add(Finding(text) for text in faults if not (_REPEATED in text and _REPEATED in said))
    if assignment is not None:
        places, unreadable = Places(course, assignment), list[str]()
        marks = list(read_marks(places.solutions / EQUIVALENTS, unreadable))
        unusable = unusable_reference(assignment, places)
        report.add([*unusable, *map(Finding, unreadable), *lint(assignment, places), *leaks(assignment, places)])
        if not unusable:
            _grade(assignment, places, report, marks if mutants else None, jobs, progress)
    return report


@contextmanager
def _reporting(report: Validation, tests: Path = Path()) -> Iterator[None]:
    """An error ends only its own part of the validation. `tests` is the folder of the test files it may name."""
    try:
        yield
    except AutograderError as error:
        text = _LIBRARY_FRAME.sub("", str(error)).replace("../../", "")
        report.add([Finding(re.sub(r"(?m)^(?=test_\S+\.py)", lambda _: os.path.join(tests, ""), text))])
    except OSError as error:
        report.add([problem(error.filename or report.assignment, f"{error.strerror or error}.")])


def _grade(
    assignment: Assignment,
    places: Places,
    report: Validation,
    marks: list[Mark] | None,
    jobs: int | None,
    progress: Progress,
) -> None:
    """Grade the reference, the template, the known answers and, unless `marks` is None, the mutants."""
    unproven: set[str] = set()
    with _reporting(report, places.solutions), ThreadPoolExecutor(1) as background, ExitStack() as graders:
        # They start side by side.
        usual = graders.enter_context(Grader(assignment, jobs=jobs, sandbox=None))
        reseeded = graders.enter_context(Grader(assignment, jobs=1, sandbox=None, seed=1))
        tight = graders.enter_context(Grader(soundness.tightened(assignment), jobs=1, sandbox=None, seed=2))
        proof = soundness.Soundness(usual, places)
        unproven = proof.unproven
        report.add(proof.reference())
        report.add(proof.again(reseeded, " with another seed"))
        report.add(proof.again(tight, " with another seed, a third of the time, and half the memory and disk"))
        report.add([*proof.template(), *proof.mistakes(), *proof.alternatives()])
        report.add(proof.alternatives(reseeded, " with another seed"))
        report.add(proof.cross_check())
        report.summary = _summary(usual)
        if marks is not None:  # the slow parts, side by side
            tried = background.submit(list, () if unproven else try_it_findings(reseeded, places))
            test = MutationTest(marks, str(places.solutions / EQUIVALENTS), unproven)
            collected = assignment.with_questions(question.name for question in usual.outline.questions)
            report.add(test.run(usual, make_mutants(collected, places), progress))
            report.mutation = test.outcome
            report.add(tried.result())
    if assignment.has_visible_tests:
        with _reporting(report, places.public), Grader(assignment, jobs=1, sandbox=None, visible=True) as visible:
            report.add(soundness.visible_findings(visible, places, unproven))
        with _reporting(report, places.public):
            report.add(_unlocked_helpers(assignment, places, unproven))


def _unlocked_helpers(assignment: Assignment, places: Places, unproven: set[str]) -> Iterator[Finding]:
    """`check` has no untouched template, so it takes a given cell for the student's unless that is locked."""
    given = (cell for template in assignment.templates for cell in template.cells if cell.role is Role.GIVEN)
    if not plan_for(assignment).forbidden or all(cell.locked for cell in given):
        return
    with Grader(replace(assignment, reference={}), jobs=1, sandbox=None, visible=True) as grader:
        questions = grader.grade(assignment.reference).questions
    for question in questions:
        passes = question.checks and all(check.status is Status.PASSED for check in question.checks)
        if passes and question.status is Status.FAILED and question.name not in unproven:
            advice = 'It needs a given cell that does so. Set "locked": true in that cell.'
            yield problem(places.question(question.name), f"`check` would say: {question.notes[0]} {advice}")


def _summary(grader: Grader) -> str:
    outline, assignment = grader.outline, grader.assignment
    counts = {
        "question": len(outline.questions),
        "check": sum(len(question.checks) for question in outline.questions),
        "mistake": len(assignment.mistakes),
        "alternative": len(assignment.alternatives),
    }
    parts = (f"{count} {thing}{'s' * (count != 1)}" for thing, count in counts.items())
    return ", ".join([f"{format_points(outline.max_points)} points", *parts])
