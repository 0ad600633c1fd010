"""Grading one submission at one worker: which checks run where, and the second chance that a slip earns."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from autograder.course.model import Assignment
from autograder.course.rules import Rulebook
from autograder.examiner.messages import Check, Job, Purpose, Step
from autograder.grading.backends.base import Worker
from autograder.grading.definitions import Definitions
from autograder.grading.forbidden import breaches
from autograder.grading.scoring import Scorer, check_result, held_check
from autograder.grading.script import Script
from autograder.grading.supervisor import RunLog, Supervisor
from autograder.intake.model import Work
from autograder.results import UNGRADED, CheckResult, Outline, Result, Status

_MAX_INCIDENTS = 30


@dataclass
class PreparedAssignment:
    """An assignment, ready to be sat."""

    assignment: Assignment
    checks: list[Check]
    limits: Mapping[str, float]
    sealed: bool
    unsealed_checks: frozenset[str] = frozenset()  # those allowed to run beside the student's code
    stand_ins: bool = False

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(self.assignment)


class Paper:
    def __init__(self, prepared: PreparedAssignment, worker: Worker, work: Work, overlay: str = "") -> None:
        self._prepared, self._worker, self._work, self._overlay = prepared, worker, work, overlay
        self._scripts = [Script(notebook, overlay) for notebook in work.notebooks]
        self._incidents: dict[str, None] = {}
        given, editable = prepared.assignment.files, prepared.assignment.editable
        self._files = {name: data for name, data in work.files.items() if name not in given or name in editable}

    def sit(self, wanted: Mapping[str, tuple[str, ...]], **options: Any) -> list[RunLog]:
        """Run the checks that are `wanted`, each with its stand-ins. `options` are fields of the Job."""
        prepared, runs = self._prepared, list[RunLog]()
        options["unsealed"] = options.get("unsealed") or not prepared.sealed
        for number, script in enumerate(self._scripts):
            checks = [check for check in prepared.checks if (check.cell[0] if check.cell else 0) == number]
            steps = [
                Step(check.id, after, wanted.get(check.id, ()), check.id in wanted)
                for check in checks
                if check.cell or check.id in wanted
                for after in [script.tests[check.cell[1]] if check.cell else len(script.cells)]
            ]
            steps.sort(key=lambda step: step.after)
            while steps and not steps[-1].counts:
                steps.pop()
            # A notebook without checks may still write a file that a later one reads.
            if steps or options.get("purpose") is Purpose.SHOW or self._checks_follow(number, wanted):
                job = Job(script.cells, steps, **options)
                binds_names = any(check.cell for check in checks)
                runs.append(
                    Supervisor(self._worker, job, prepared.limits, binds_names).run(self._files, carry_on=bool(runs))
                )
                name = f"{self._work.notebooks[number].name}, " if len(self._scripts) > 1 else ""
                for cell, text in runs[-1].notices:
                    if not text.endswith("NotImplementedError"):
                        self._incidents[text if cell is None else f"{name}{script.place(cell)}, {text}"] = None
        return runs

    def _checks_follow(self, notebook: int, wanted: Collection[str]) -> bool:
        return any(check.cell and check.cell[0] > notebook and check.id in wanted for check in self._prepared.checks)

    def cross_check(self) -> dict[str, Status]:
        runs = self.sit(dict.fromkeys((check.id for check in self._prepared.checks), ()), unsealed=True)
        return {id: outcome.status for log in runs for id, outcome in log.outcomes.items()}

    def show(self) -> Work:
        for notebook, script, log in zip(
            self._work.notebooks, self._scripts, self.sit({}, purpose=Purpose.SHOW), strict=True
        ):
            for cell in notebook.cells:
                cell.outputs = []
            for number, position in enumerate(script.positions):
                with suppress(ValueError, TypeError, RecursionError):
                    outputs = json.loads(log.shown.get(number, "[]"))
                    notebook.cells[position or 0].outputs = [output for output in outputs if isinstance(output, dict)]
        return self._work

    def grade(self, outline: Outline, only: Collection[str] | None, fail_fast: bool) -> Result:
        questions = [question for question in outline.questions if only is None or question.name in only]
        outlines = {check.id: check for question in questions for check in question.checks}
        results: dict[str, CheckResult] = {}
        sealed: dict[str, tuple[str, ...]] = {}
        unsealed: dict[str, tuple[str, ...]] = {}
        for id, check in outlines.items():
            if not (check.unsealable or check.broken):
                sealed[id] = ()
            elif id in self._prepared.unsealed_checks:
                unsealed[id] = ()
            else:
                results[id] = held_check(check)
        for wanted in filter(None, (sealed, unsealed)):
            for log in self.sit(wanted, unsealed=wanted is unsealed, fail_fast=fail_fast):
                for id, outcome in log.outcomes.items():
                    results[id] = check_result(outlines[id], outcome)
                    results[id].unsealed = wanted is unsealed or not self._prepared.sealed
        for id in () if fail_fast else outlines.keys() - results.keys():  # unsealed code can cut its run short
            results[id] = CheckResult(id, Status.ERROR, outlines[id].points * 0, "The code ended the run early.")
        definitions = Definitions(self._work, self._overlay)
        if self._prepared.stand_ins and not fail_fast:
            for log in (
                self.sit(again) if (again := self._second_chances(outline, results, sealed, definitions)) else ()
            ):
                for id, outcome in log.outcomes.items():
                    if outcome.status is Status.PASSED:
                        results[id] = CheckResult(id, Status.PASSED, outlines[id].points, stand_ins=again[id])
        broken = breaches(self._prepared.rulebook, self._prepared.assignment, self._work, self._files, self._overlay)
        scorer = Scorer(self._prepared.assignment, self._work, definitions, broken)
        reached = [q for q in questions if not (fail_fast and q.checks) or any(c.id in results for c in q.checks)]
        scored = [scorer.question(question, results) for question in reached]
        return Result(scored, repairs=self._work.repairs, incidents=list(self._incidents)[:_MAX_INCIDENTS])

    def _second_chances(
        self, outline: Outline, results: Mapping[str, CheckResult], sealed: Collection[str], definitions: Definitions
    ) -> dict[str, tuple[str, ...]]:
        """Failed checks whose code uses an earlier question's failed function, with the functions to replace.

        Every score is settled before any stand-in exists, and only earlier questions stand in for later ones.
        So no answer can earn its points by calling a right version of itself, or of what is built on it.
        """
        again: dict[str, tuple[str, ...]] = {}
        wrong: list[str] = []
        for question in outline.questions:
            outcomes = (results[check.id] for check in question.checks if check.id in results)
            if failed := [
                each.id for each in outcomes if each.status is not Status.PASSED and each.status not in UNGRADED
            ]:
                if used := wrong and tuple(name for name in wrong if name in definitions.reached_from(question.name)):
                    again.update((id, used) for id in failed if id in sealed)
                wrong.append(question.name)
        return again
