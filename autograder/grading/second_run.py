"""A slip is charged once: questions that build on a wrong answer run again, with the reference's version of it.

Code can tell the second run from the first, so the better of two verdicts would give a guesser two guesses. The rules
in `gains` leave it one.
"""

from __future__ import annotations

from collections.abc import Mapping

from autograder.examiner.messages import Outcome
from autograder.grading.runs import PreparedAssignment
from autograder.pysource import lexical
from autograder.results import UNGRADED, Status


class SecondRun:
    """`first` has the outcomes of the sealed checks, and `definitions` the student's top-level code by name.

    Every first verdict is settled before any stand-in exists, and only earlier questions stand in for later ones.
    So no answer can earn its points by calling a right version of itself, or of what is built on it.
    """

    def __init__(
        self, prepared: PreparedAssignment, first: Mapping[str, Outcome], definitions: Mapping[str, str]
    ) -> None:
        self._first = first
        self._questions: list[list[str]] = []  # the checks of each question that runs again
        self._blank: set[str] = set()
        self.stand_ins: dict[str, tuple[str, ...]] = {}  # by check; empty if there is nothing to gain
        self._choose(prepared, definitions)

    def _choose(self, prepared: PreparedAssignment, definitions: Mapping[str, str]) -> None:
        questions, functions = prepared.assignment.questions, prepared.plan.functions
        checks = [[c.id for c in prepared.checks if c.question == q.name and c.id in self._first] for q in questions]
        tested = [{name for id in ids for name in self._first[id].names} for ids in checks]
        wrong: set[str] = set()
        for number, (question, ids) in enumerate(zip(questions, checks, strict=True)):
            reached = lexical.reached_from({*question.names, *tested[number]}, definitions)
            if used := tuple(sorted((wrong & reached).difference(question.names))):
                self._questions.append(ids)
                self.stand_ins.update(dict.fromkeys(ids, used))
            if any(_is_lost(self._first[id]) for id in ids):
                # Where the stub does not name the function, it is the one that only this question's checks call.
                others = (q.names for q in questions if q is not question)
                called = tested[number].difference(*others, *tested[:number], *tested[number + 1 :])
                own = functions.intersection(question.names) or functions & called
                wrong |= own
                if all(self._first[id].status is Status.UNANSWERED for id in ids):
                    self._blank |= own
        if not any(_is_lost(self._first[id]) for id in self.stand_ins):
            self.stand_ins = {}

    def gains(self, second: Mapping[str, Outcome]) -> list[str]:
        """The checks that failed in the first run, and now count as passed.

        If the second run loses any check that the first passed, it counts for nothing. A check that first ended in an
        error gave no answer then, so its second answer is its only one. A check that first gave a wrong answer gains
        only if its whole question now passes, and not from a function that was blank, which cannot have misled it.
        """
        passed = {id for id, outcome in second.items() if outcome.status is Status.PASSED}
        if any(self._first[id].status is Status.PASSED and id not in passed for id in self.stand_ins):
            return []
        return [
            id
            for ids in self._questions
            for id in ids
            if id in passed and _is_lost(self._first[id])
            if self._first[id].status is not Status.FAILED
            or (passed.issuperset(ids) and not self._blank.issuperset(self.stand_ins[id]))
        ]


def _is_lost(outcome: Outcome) -> bool:
    return outcome.status is not Status.PASSED and outcome.status not in UNGRADED
