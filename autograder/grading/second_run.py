"""A slip is charged once: questions that build on a wrong answer run again, with the reference's version of it.

Code can tell the second run from the first, so the better of two verdicts would give a guesser two guesses. The rules
in `gains` and `doubts` leave it one: where the second guess can win a question, the first cannot.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from autograder.examiner.messages import Calibration, Check, Outcome
from autograder.grading.runs import PreparedAssignment
from autograder.pysource import lexical
from autograder.results import UNGRADED, Status

TWO_ANSWERS = "a yes-or-no answer is right only beside the student's own wrong earlier answer"
_MAX_CHOICES = 8  # with more to get right in one question, a second guess wins less than once in 256 times
_CHOICE = re.compile(r"True|False|None|-?\d|'\w{1,12}'|\w+Error\(.*")


def guessable_questions(checks: Iterable[Check], calibration: Calibration) -> frozenset[str]:
    """Those in whose checks the reference returns only a few choices, such as True, 3 or "left"."""
    choices = Counter[str]()
    for check in checks:
        policy = calibration.policies.get(check.id)
        for result in policy.results.values() if policy else ():
            if not result.startswith("<"):  # an object, which only holds the answers
                parts = [result] if _CHOICE.fullmatch(result) else result.strip("[(,)]").split(", ")
                is_choice = all(map(_CHOICE.fullmatch, parts)) and (len(parts) == 1 or {*parts} <= {"True", "False"})
                choices[check.question] += len(parts) if is_choice else _MAX_CHOICES + 1
    return frozenset(question for question, count in choices.items() if count <= _MAX_CHOICES)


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
        self._perhaps_guessed: list[str] = []  # the checks of the questions that a first guess may have won
        self.stand_ins: dict[str, tuple[str, ...]] = {}  # by check; empty if there is nothing to gain
        self._choose(prepared, definitions)

    def _choose(self, prepared: PreparedAssignment, definitions: Mapping[str, str]) -> None:
        questions, functions = prepared.assignment.questions, prepared.plan.functions
        checks = [[c.id for c in prepared.checks if c.question == q.name and c.id in self._first] for q in questions]
        tested = [{name for id in ids for name in self._first[id].names} for ids in checks]
        wrong: set[str] = set()
        for number, (question, ids) in enumerate(zip(questions, checks, strict=True)):
            reached = lexical.reached_from(
                {*question.names, *prepared.variables.get(question.name, ()), *tested[number]}, definitions
            )
            if used := tuple(
                sorted((wrong & reached).difference(question.names, prepared.variables.get(question.name, ())))
            ):
                self._questions.append(ids)
                self.stand_ins.update(dict.fromkeys(ids, used))
                has_passed = all(self._first[id].status is Status.PASSED for id in ids)
                if has_passed and question.name in prepared.guessable and not self._blank.issuperset(used):
                    self._perhaps_guessed += ids
            if any(_is_lost(self._first[id]) for id in ids):
                # Where the stub does not name the function, it is the one that only this question's checks call.
                others = (q.names for q in questions if q is not question)
                called = tested[number].difference(*others, *tested[:number], *tested[number + 1 :])
                own = functions.intersection(question.names) or functions & called
                own |= prepared.variables.get(question.name, frozenset())
                wrong |= own
                if all(self._first[id].status is Status.UNANSWERED for id in ids):
                    self._blank |= own
        if not (self._perhaps_guessed or any(_is_lost(self._first[id]) for id in self.stand_ins)):
            self.stand_ins = {}

    def gains(self, second: Mapping[str, Outcome]) -> list[str]:
        """The checks that failed in the first run, and now count as passed.

        A question gains nothing if it loses a check that it first passed. A check that first ended in an error gave no
        answer then, so its second answer is its only one. A check that first gave a wrong answer gains only if its
        whole question now passes, and not from a function that was blank, which cannot have misled it.
        """
        passed = {id for id, outcome in second.items() if outcome.status is Status.PASSED}
        return [
            id
            for ids in self._questions
            if all(id in passed for id in ids if self._first[id].status is Status.PASSED)
            for id in ids
            if id in passed and _is_lost(self._first[id])
            if self._first[id].status is not Status.FAILED
            or (passed.issuperset(ids) and not self._blank.issuperset(self.stand_ins[id]))
        ]

    def doubts(self, second: Mapping[str, Outcome]) -> Iterator[Outcome]:
        """Holds, for the guessable checks that passed at first, and gave a wrong answer beside a right earlier one.

        That is either a first guess, or two honest slips that cancel. Only a reader of the code can tell which.
        """
        for id in self._perhaps_guessed:
            if id in second and second[id].status is Status.FAILED:
                names = " and ".join(self.stand_ins[id])
                why = f"It passes with the student's wrong {names}, but fails with the reference's.\n"
                yield replace(second[id], status=Status.HELD, cause=TWO_ANSWERS, message=why + second[id].message)


def _is_lost(outcome: Outcome) -> bool:
    return outcome.status is not Status.PASSED and outcome.status not in UNGRADED
