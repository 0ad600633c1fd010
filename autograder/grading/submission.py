"""What can be done with one submission at one worker: grade it, cross-check it, or run it for its outputs."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from autograder.examiner.messages import Purpose
from autograder.grading.backends.base import Worker
from autograder.grading.definitions import Definitions
from autograder.grading.forbidden import breaches
from autograder.grading.runs import PreparedAssignment, own_files, run_checks
from autograder.grading.scoring import Scorer, check_result, held_check
from autograder.grading.script import Script
from autograder.grading.supervisor import RunLog
from autograder.intake.model import Work
from autograder.results import UNGRADED, CheckResult, Outline, Result, Status

_MAX_INCIDENTS = 30


def grade_submission(
    prepared: PreparedAssignment,
    worker: Worker,
    work: Work,
    outline: Outline,
    *,
    overlay: str = "",
    only: Collection[str] | None = None,
    fail_fast: bool = False,
) -> Result:
    """Grade the questions in `only`, by default all. `overlay` is code to run on top of the submission."""
    questions = [question for question in outline.questions if only is None or question.name in only]
    outlines = {check.id: check for question in questions for check in question.checks}
    sealed = {id: () for id, check in outlines.items() if not (check.unsealable or check.broken)}
    unsealed = {id: () for id in outlines if id not in sealed and id in prepared.unsealed_checks}
    results = {id: held_check(check) for id, check in outlines.items() if id not in sealed and id not in unsealed}
    incidents: list[str] = []
    for wanted in filter(None, (sealed, unsealed)):
        logs = run_checks(prepared, worker, work, wanted, overlay, unsealed=wanted is unsealed, fail_fast=fail_fast)
        incidents += _incidents(work, overlay, logs)
        for log in logs:
            for id, outcome in log.outcomes.items():
                results[id] = check_result(outlines[id], outcome)
                results[id].unsealed = wanted is unsealed or not prepared.sealed
    for id in () if fail_fast else outlines.keys() - results.keys():  # unsealed code can cut its run short
        results[id] = CheckResult(id, Status.ERROR, outlines[id].points * 0, "The code ended the run early.")
    definitions = Definitions(work, overlay)
    if prepared.stand_ins and not fail_fast:
        again = _second_chances(outline, results, sealed, definitions)
        for log in run_checks(prepared, worker, work, again, overlay):
            for id, outcome in log.outcomes.items():
                if outcome.status is Status.PASSED:
                    results[id] = CheckResult(id, Status.PASSED, outlines[id].points, stand_ins=again[id])
    broken = breaches(prepared.rulebook, prepared.assignment, work, own_files(prepared.assignment, work), overlay)
    scorer = Scorer(prepared.assignment, work, definitions, broken)
    reached = [q for q in questions if not (fail_fast and q.checks) or any(c.id in results for c in q.checks)]
    scored = [scorer.question(question, results) for question in reached]
    return Result(scored, repairs=work.repairs, incidents=list(dict.fromkeys(incidents))[:_MAX_INCIDENTS])


def cross_check(prepared: PreparedAssignment, worker: Worker, work: Work) -> dict[str, Status]:
    """Each check's status when it runs beside the student's code."""
    logs = run_checks(prepared, worker, work, unsealed=True)
    return {id: outcome.status for log in logs for id, outcome in log.outcomes.items()}


def show_notebooks(prepared: PreparedAssignment, worker: Worker, work: Work) -> Work:
    """Replace the outputs in `work` by those of a run that meets no test."""
    logs = run_checks(prepared, worker, work, {}, purpose=Purpose.SHOW)
    for notebook, log in zip(work.notebooks, logs, strict=True):
        for cell in notebook.cells:
            cell.outputs = []
        for number, position in enumerate(Script(notebook).positions):
            with suppress(ValueError, TypeError, RecursionError):  # the candidate wrote this JSON
                outputs = json.loads(log.shown.get(number, "[]"))
                notebook.cells[position or 0].outputs = [output for output in outputs if isinstance(output, dict)]
    return work


def _incidents(work: Work, overlay: str, logs: list[RunLog]) -> Iterator[str]:
    """What went wrong in the cells, each with its place. A stub's own error is not worth telling."""
    for notebook, log in zip(work.notebooks, logs, strict=False):
        name, script = f"{notebook.name}, " if len(work.notebooks) > 1 else "", Script(notebook, overlay)
        for cell, text in log.notices:
            if not text.endswith("NotImplementedError"):
                yield text if cell is None else f"{name}{script.place(cell)}, {text}"


def _second_chances(
    outline: Outline, results: Mapping[str, CheckResult], sealed: Collection[str], definitions: Definitions
) -> dict[str, tuple[str, ...]]:
    """Failed checks whose code uses an earlier question's failed function, with the functions to replace.

    Every score is settled before any stand-in exists, and only earlier questions stand in for later ones.
    So no answer can earn its points by calling a right version of itself, or of what is built on it.
    """
    again: dict[str, tuple[str, ...]] = {}
    wrong: list[str] = []
    for question in outline.questions:
        outcomes = (results[check.id] for check in question.checks if check.id in results)
        if failed := [each.id for each in outcomes if each.status is not Status.PASSED and each.status not in UNGRADED]:
            if used := wrong and tuple(name for name in wrong if name in definitions.reached_from(question.name)):
                again.update((id, used) for id in failed if id in sealed)
            wrong.append(question.name)
    return again
