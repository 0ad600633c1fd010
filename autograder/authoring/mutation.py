"""Mutation testing: do the tests notice each small change to the reference?"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec.structs import replace

from autograder.authoring.equivalents import Mark, identity
from autograder.authoring.findings import Mutation
from autograder.authoring.mutants import Mutant
from autograder.authoring.soundness import losses
from autograder.course.findings import Finding, problem, warning
from autograder.grading.grader import Grader
from autograder.grading.supervisor import CELLS
from autograder.results import Result

_MIN_SECONDS, _MARGIN = 0.5, 10


def _hasty_grader(usual: Grader) -> Grader:
    """One with short time limits, since many mutants never end. An author's own limits would outrank them."""
    assignment, outline = usual.assignment, usual.outline
    started = time.monotonic()
    usual.grade(assignment.reference, hints=False)
    needed = {CELLS: (time.monotonic() - started) / 3}
    needed |= {check.id: check.reference_seconds for question in outline.questions for check in question.checks}
    limits = {
        key: min(limit, max(_MIN_SECONDS, _MARGIN * needed.get(key, limit)))
        for key, limit in outline.time_limits.items()
    }
    questions = tuple(replace(each, rules=replace(each.rules, time_limit=None)) for each in assignment.questions)
    unlimited = replace(assignment, questions=questions, settings=replace(assignment.settings, time_limit=None))
    return Grader(unlimited, jobs=usual.jobs, sandbox=None, time_limits=limits)


class MutationTest:
    """Grades mutants, and sorts them into caught, marked as equivalent, and surviving."""

    def __init__(self, marks: list[Mark], marks_file: str, skipped: Collection[str]) -> None:
        """`skipped` are the questions that the reference itself does not pass."""
        self._skipped = skipped
        self.outcome = Mutation(marks_file=marks_file)
        self._unused, self._tried = list(marks), set[tuple[str, ...]]()

    def run(self, usual: Grader, mutants: Iterable[Mutant], progress: Callable[[int, int], None]) -> Iterator[Finding]:
        with _hasty_grader(usual) as hasty:
            # Limits that even the reference misses would make every mutant look caught.
            lost = losses(hasty.grade(usual.assignment.reference, hints=False))
            grader = hasty if all(question.name in self._skipped for question in lost) else usual
            yield from self._grade(grader, [m for m in mutants if m.change.question not in self._skipped], progress)
        yield from self._stale_marks()

    def _grade(self, grader: Grader, mutants: list[Mutant], progress: Callable[[int, int], None]) -> Iterator[Finding]:
        def grade(number: int) -> Result:
            files = mutants[number].submission(grader.assignment.reference)
            questions = [name for name in mutants[number].questions if name not in self._skipped]
            return grader.grade(files, only=questions, fail_fast=True, hints=False)

        results = {}
        for number, result in grader.map(grade, range(len(mutants))):
            results[number] = result
            progress(len(results), len(mutants))
        for number, mutant in enumerate(mutants):
            change, result = mutant.change, results[number]
            self._tried.add(identity(change))
            if losses(result):
                self.outcome.caught += 1
            elif result.problem:
                yield problem(change.place, f"the mutant `{change.after}` could not be graded: {result.problem}")
            elif mark := next((mark for mark in self._unused if identity(mark.change) == identity(change)), None):
                self._unused.remove(mark)
                self.outcome.equivalent.append((change, mark.why))
            else:
                self.outcome.survivors.append(change)

    def _stale_marks(self) -> Iterator[Finding]:
        for change in (mark.change for mark in self._unused if mark.change.question not in self._skipped):
            cause = "a test catches that mutant" if identity(change) in self._tried else "there is no such mutant now"
            yield warning(change.place, f"the mark for `{change.after}` is stale: {cause}. Remove or update it.")
