"""The findings that come from grading: the reference, the template, and the known wrong and right answers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from msgspec.structs import replace

from autograder.authoring.places import Places
from autograder.authoring.probe_draft import probe_draft
from autograder.course.authored import ALTERNATIVES, MISTAKES
from autograder.course.findings import Finding, listed, problem, suggest, warning
from autograder.course.model import Assignment, Files, Variant
from autograder.grading.grader import Grader
from autograder.results import (
    UNGRADED,
    CheckOutline,
    CheckResult,
    Outline,
    QuestionResult,
    Result,
    Status,
    format_points,
)

TIME_MARGIN, SPACE_MARGIN = 3, 2
_LOSING = (Status.FAILED, Status.ERROR, Status.TIMEOUT, Status.UNANSWERED)


def tightened(assignment: Assignment) -> Assignment:
    """With the limits that the reference must keep to, so that a clumsier answer fits in the real ones."""
    settings = assignment.settings
    seconds = settings.time_limit and settings.time_limit / TIME_MARGIN
    memory, disk = settings.memory_mb / SPACE_MARGIN, settings.disk_mb / SPACE_MARGIN
    return replace(assignment, settings=replace(settings, time_limit=seconds, memory_mb=memory, disk_mb=disk))


def losses(result: Result) -> list[QuestionResult]:
    """The autograded questions that were not passed."""
    return [question for question in result.questions if question.checks and question.status in _LOSING]


def _checks(outline: Outline) -> Iterator[tuple[str, CheckOutline]]:
    return ((question.name, check) for question in outline.questions for check in question.checks)


def _failing(question: QuestionResult) -> list[CheckResult]:
    return [check for check in question.checks if check.status in _LOSING]


def _quoted(text: str) -> str:
    text = re.sub(r"^FixtureLookupError: \(('\w+').*", r"There is no fixture \1. Check the test's arguments.", text)
    return "\n" + indent("\n".join(text.strip().splitlines()[:12]), "  ")


class _Answer(NamedTuple):
    place: Path
    files: Files
    overlay: str = ""
    questions: Collection[str] | None = None

    @classmethod
    def of(cls, variant: Variant, folder: Path, assignment: Assignment) -> _Answer:
        return cls(folder / variant.name, *assignment.submission_of(variant), variant.questions or None)


class Soundness:
    """Call `reference` first. A check that the reference fails is reported once, and counts for nothing after."""

    def __init__(self, grader: Grader, places: Places) -> None:
        self._grader, self._places, self._outline = grader, places, grader.outline
        self._assignment = grader.assignment
        self._points = {question.name: question.max_points for question in self._outline.questions}
        self._unsealable = {check.id for _, check in _checks(self._outline) if check.unsealable}
        self._reported: set[str] = set()  # places of tests
        self._wrong_alternatives: set[str] = set()
        self._results: dict[Path, Result] = {}  # of the mistakes
        self.unproven: set[str] = set()  # questions with a check that cannot be graded, or that the reference fails

    def reference(self) -> Iterator[Finding]:
        yield from self._outline_findings()
        result = self._grader.grade(self._assignment.reference, hints=False)
        yield from self._full_marks(result, "the reference fails it")
        # An nbgrader notebook may well show an error on purpose; a native one has try-it cells for that.
        kind = problem if self._places.kind.every_cell_must_run else warning
        yield from (kind(*self._places.incident(text)) for text in result.incidents)

    def _outline_findings(self) -> Iterator[Finding]:
        listed_unsealed, config = self._assignment.settings.unsealed, self._places.config
        known = {name: None for question, check in _checks(self._outline) for name in (question, check.id)}
        for name in (name for name in listed_unsealed if name not in known):
            yield problem(config, f"`unsealed` has {name}, which is no question or check. {suggest(name, known)}")
        broken = [bool(check.broken) for _, check in _checks(self._outline)]
        if self._assignment.reference.keys() >= self._assignment.blank.keys() and 2 * sum(broken) > max(len(broken), 2):
            advice = f"If it holds no solutions, save a solved copy as {self._places.solutions / 'reference.ipynb'}."
            yield warning(self._places.public, f"it fails most of its own tests. {advice}")
        for question, check in _checks(self._outline):
            place = self._places.check(check.id, question)
            if check.broken:
                yield from self._once(question, place, f"the reference fails it.{_quoted(check.broken)}")
            elif check.unsealable and (question in listed_unsealed or check.id in listed_unsealed):
                yield warning(place, "it runs unsealed, as the settings allow, so a student's code can read it.")
            elif check.unsealable:
                yield from self._once(question, place, self._how_to_seal(question, check))
            if check.hidden_names:
                names = listed(check.hidden_names)
                yield warning(
                    place, f"its hidden lines set {names}, which the answers need, so students' code sees it."
                )
            if check.reference_seconds * TIME_MARGIN > check.time_limit:
                took = f"the reference takes {check.reference_seconds:.2g} s of its {check.time_limit:g} s"
                yield from self._once(question, place, f"{took}. Allow {TIME_MARGIN} times that or more in {config}.")

    def _how_to_seal(self, question: str, check: CheckOutline) -> str:
        text = f"it cannot run sealed, so `grade` would hold it.{_quoted(check.unsealable)}"
        if draft := probe_draft(self._assignment, check.id):
            text += "\nA probe would seal it. Students' code can read a probe, so keep expected values out of it:\n"
            text += indent(draft, "  ")
        return f'{text}\nOr let it run beside their code, with unsealed = ["{question}"] in {self._places.config}.'

    def cross_check(self) -> Iterator[Finding]:
        """Each known answer's sealed verdicts must be those of a run with the tests beside the code."""
        assignment, folder = self._assignment, self._places.solutions
        answers = [
            _Answer(self._places.reference, assignment.reference),
            _Answer(self._places.public, assignment.blank),
            *(_Answer.of(each, folder / MISTAKES, assignment) for each in assignment.mistakes),
            *(_Answer.of(each, folder / ALTERNATIVES, assignment) for each in assignment.alternatives),
        ]
        for answer, found in sorted(self._grader.map(self._differences, answers), key=lambda pair: pair[0].place):
            for question, check, passes_sealed in found:
                sealed, beside = ("passes", "fails") if passes_sealed else ("fails", "passes")
                yield warning(
                    self._places.check(check, question),
                    f"{answer.place} {sealed} it sealed, but {beside} it in one process with the test. See the "
                    "manual's table of departures. If none explains it, make the check a probe.",
                )

    def _differences(self, answer: _Answer) -> list[tuple[str, str, bool]]:
        result = self._results.get(answer.place) or self._grader.grade(
            answer.files, overlay=answer.overlay, only=answer.questions, hints=False
        )
        checks = [(each.name, check) for each in result.questions for check in each.checks]
        beside = self._grader.cross_check(answer.files, answer.overlay, [check.id for _, check in checks])
        return [
            (question, check.id, check.status is Status.PASSED)
            for question, check in checks
            if check.id in beside and check.status not in UNGRADED and not (check.stand_ins or check.changed_input)
            if (check.status is Status.PASSED) != (beside[check.id] is Status.PASSED)
        ]

    def _once(self, question: str, place: str, what: str) -> Iterator[Finding]:
        self.unproven.add(question)
        if place not in self._reported:
            self._reported.add(place)
            yield problem(place, what)

    def _full_marks(self, result: Result, what: str) -> Iterator[Finding]:
        if result.problem:
            self.unproven.update(self._points)
            yield problem(self._places.reference, f"it cannot be graded.{_quoted(result.problem)}")
        for question in result.questions:
            for check in question.checks:
                if check.status is not Status.PASSED:
                    place = self._places.check(check.id, question.name)
                    yield from self._once(question.name, place, f"{what}.{_quoted(check.message)}")
            if question.status in _LOSING and question.checks and not _failing(question):
                text = f"it breaks the rules of {question.name}.{_quoted(' '.join(question.notes))}"
                yield from self._once(question.name, str(self._places.reference), text)

    def template(self) -> Iterator[Finding]:
        result = self._grader.grade(self._assignment.blank, hints=False)
        if result.problem:
            yield problem(self._places.public, f"the untouched template cannot be graded.{_quoted(result.problem)}")
        for question in (question for question in result.questions if question.points):
            tests = dict.fromkeys(self._places.check(each.id, question.name) for each in question.checks if each.points)
            yield problem(
                self._places.question(question.name),
                f"the untouched template earns {format_points(question.points)} of the points for {question.name}. "
                f"Take the answer out, or make the test need one: {'; '.join(tests)}.",
            )

    def mistakes(self) -> Iterator[Finding]:
        results = self._graded(self._grader, self._assignment.mistakes, own_questions=True)
        alike: defaultdict[tuple[str, ...], list[Variant]] = defaultdict(list)
        for mistake, result in results:
            place = self._places.solutions / MISTAKES / mistake.name
            self._results[place] = result
            lost = [question for question in losses(result) if (question.points or 0) < self._points[question.name]]
            messages = [check.message for question in lost for check in _failing(question)]
            if result.problem:
                yield problem(place, f"it cannot be graded.{_quoted(result.problem)}")
            elif not lost and not self.unproven.intersection(mistake.questions or self._points):
                advice = "Add a test that catches it, or move it to alternatives/ if it is right."
                text = advice if mistake.questions or mistake.name.endswith(".ipynb") else "It redefines no answer."
                yield problem(place, f"it loses no points. {text}" + "".join(map(_quoted, result.incidents)))
            elif messages and all(message.startswith("NameError") for message in messages):
                yield warning(place, f"it fails only for a missing name, which is hardly meant.{_quoted(messages[0])}")
            if lost:
                alike[tuple(f"{question.name} {question.behaviour}" for question in lost)].append(mistake)
            if not mistake.hint and mistake.name.endswith(".py"):
                yield warning(place, "it has no hint. Begin it with a docstring that tells a student what is wrong.")
        for first, *others in alike.values():
            if others := [other for other in others if other.hint != first.hint]:
                yield warning(
                    self._places.solutions / MISTAKES / first.name,
                    f"the tests cannot tell it from {listed(other.name for other in others)}, so students get this "
                    "one's hint for all of them. Add a test on which they differ, or give them one hint.",
                )

    def alternatives(self, grader: Grader | None = None, when: str = "") -> Iterator[Finding]:
        untried = tuple(each for each in self._assignment.alternatives if each.name not in self._wrong_alternatives)
        for alternative, result in self._graded(grader or self._grader, untried, own_questions=grader is not None):
            place, findings = self._places.solutions / ALTERNATIVES / alternative.name, []
            held = [c for each in result.questions if each.name not in self.unproven for c in each.checks if c.cause]
            if cause := result.problem or next((check.message for check in held), ""):
                findings.append(problem(place, f"it cannot be graded.{_quoted(cause)}"))
            elif own := [text for text in result.incidents if text.startswith("the code,")]:
                findings.append(problem(place, f"it does not load.{_quoted(own[0])}"))
            elif not alternative.questions and alternative.name.endswith(".py"):
                yield warning(place, "it redefines no answer. Check the function's name.")
            for question in (each for each in losses(result) if each.name not in self.unproven):
                why = [f"{self._places.check(c.id, question.name)}: {c.message}" for c in _failing(question)]
                text = f"it loses points for {question.name}{when}. Mend it, or the test if that asks too much."
                findings.append(problem(place, text + _quoted([*why, *question.notes][0])))
            self._wrong_alternatives.update(alternative.name for _ in findings)
            yield from findings

    def _graded(
        self, grader: Grader, variants: tuple[Variant, ...], own_questions: bool
    ) -> list[tuple[Variant, Result]]:
        def grade(variant: Variant) -> Result:
            return grader.grade_variant(variant, variant.questions if own_questions and variant.questions else None)

        return sorted(grader.map(grade, variants), key=lambda pair: pair[0].name)

    def again(self, grader: Grader, when: str) -> Iterator[Finding]:
        """The reference, by a grader with another seed or other limits."""
        for question, check in _checks(grader.outline):
            place = self._places.check(check.id, question)
            if why := check.broken or (check.unsealable if check.id not in self._unsealable else ""):
                yield from self._once(question, place, f"the reference fails it{when}.{_quoted(why)}")
        result = grader.grade(self._assignment.reference, hints=False)
        yield from self._full_marks(result, f"the reference fails it{when}")
        for text in (text for text in result.incidents if text.endswith("was left out")):
            place, what = self._places.incident(text)
            yield problem(place, f"{what}{when}. Raise the limit in {self._places.config}.")


def visible_findings(grader: Grader, places: Places, unproven: set[str]) -> Iterator[Finding]:
    """`grader` has the visible tests. Those of a test cell that is `unproven` would only fail again."""
    failures = {
        places.check(check.id, question, visible=True): check.broken
        for question, check in reversed(list(_checks(grader.outline)))
        if check.broken and (question not in places.tests or question not in unproven)
    }
    for place, why in reversed(failures.items()):
        yield problem(place, f"the reference fails this visible test, so `check` would mislead.{_quoted(why)}")
