"""Mutation testing: do the tests notice each small change to the reference?"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator

from msgspec.structs import replace

from autograder.authoring.equivalents import Mark, identity
from autograder.authoring.findings import Finding, Mutation, problem, warning
from autograder.authoring.mutants import Mutant
from autograder.authoring.soundness import losses
from autograder.grading.grader import Grader
from autograder.grading.invigilator import CELLS
from autograder.results import Result

_MIN_SECONDS, _MARGIN = 0.5, 10


def hasty_grader(usual: Grader) -> Grader:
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
    def __init__(self, marks: list[Mark], marks_file: str) -> None:
        self.outcome = Mutation(marks_file=marks_file)
        self._unused, self._tried = list(marks), set[tuple[str, ...]]()

    def run(self, grader: Grader, mutants: list[Mutant], progress: Callable[[int, int], None]) -> Iterator[Finding]:
        def grade(number: int) -> Result:
            files = mutants[number].submission(grader.assignment.reference)
            return grader.grade(files, only=mutants[number].questions, fail_fast=True, hints=False)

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

    def stale_marks(self, skipped: Collection[str]) -> Iterator[Finding]:
        """`skipped` are the questions whose mutants were not run."""
        for change in (mark.change for mark in self._unused if mark.change.question not in skipped):
            cause = "a test catches that mutant" if identity(change) in self._tried else "there is no such mutant now"
            yield warning(change.place, f"the mark for `{change.after}` is stale: {cause}. Remove or update it.")
