"""What can be done with one submission at one worker: grade it, cross-check it, or run it for its outputs."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from contextlib import suppress

from autograder.candidate.loops import LoopClaim
from autograder.course.model import Assignment
from autograder.examiner.messages import Outcome, Purpose
from autograder.grading.backends.base import Worker
from autograder.grading.loop_notes import add_loop_notes, loop_note, show_loop_notes
from autograder.grading.pass_mark import apply_pass_mark
from autograder.grading.reruns import run_with_reruns
from autograder.grading.runs import PreparedAssignment, outcomes_of, run_checks
from autograder.grading.scoring import Scorer, check_result, explain_by_second_run, held_check
from autograder.grading.script import Script
from autograder.grading.second_run import SecondRun
from autograder.grading.supervisor import RunLog
from autograder.intake.model import Work
from autograder.results import CheckResult, Outline, QuestionResult, Result, Status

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
    outcomes: dict[str, Outcome] = {}
    loops_in_cells: list[LoopClaim] = []
    for wanted in filter(None, (sealed, unsealed)):
        logs = run_with_reruns(
            prepared, worker, work, wanted, overlay, unsealed=wanted is unsealed, fail_fast=fail_fast
        )
        incidents += _incidents(prepared, work, overlay, logs)
        outcomes |= outcomes_of(logs)
        loops_in_cells += (loop for log in logs for loop in log.loops)
    for id, outcome in outcomes.items():
        results[id] = check_result(outlines[id], outcome)
        results[id].changed_input = outcome.changed == "input"
        results[id].unsealed = id in unsealed or not prepared.sealed
    for id in () if fail_fast else outlines.keys() - results.keys():  # unsealed code can cut its run short
        results[id] = CheckResult(id, Status.ERROR, outlines[id].points * 0, "The code ended the run early.")

    scorer = Scorer(prepared.assignment, work, overlay, outcomes)
    if prepared.stand_ins and not fail_fast and any(each.status is not Status.PASSED for each in outcomes.values()):
        again = SecondRun(prepared, {id: outcomes[id] for id in outcomes if id in sealed}, scorer.definitions)
        second = outcomes_of(run_with_reruns(prepared, worker, work, again.stand_ins, overlay))
        gains = list(again.gains(second))
        for id in gains:
            outcomes[id], results[id] = second[id], CheckResult(id, Status.PASSED, outlines[id].points)
        # An answer that failed only through a still earlier one is right, and is not to be named as the slip.
        lost = {c.question for c in prepared.checks if c.id in results and results[c.id].status is not Status.PASSED}
        right = {name for each in prepared.assignment.questions if each.name not in lost for name in each.names}
        slips = {id: tuple(name for name in used if name not in right) or used for id, used in again.stand_ins.items()}
        for id in gains:
            results[id].stand_ins = slips[id]
        for id in second:
            if results[id].status in (Status.FAILED, Status.ERROR):
                explain_by_second_run(results[id], second[id], slips.get(id, ()))
        for outcome in again.doubts(second):
            results[outcome.check] = check_result(outlines[outcome.check], outcome)
    reached = [q for q in questions if not (fail_fast and q.checks) or any(c.id in results for c in q.checks)]
    scored = [scorer.question(question, results) for question in reached]
    _add_advice(prepared.assignment, scored)
    if prepared.assignment.pass_share is not None and only is None and not fail_fast:
        apply_pass_mark(prepared.assignment.pass_share, outline, scored)
    add_loop_notes(scored, work, outcomes, loops_in_cells)
    incidents += filter(None, (loop_note(loop, work) for loop in loops_in_cells[:1]))
    return Result(scored, repairs=work.repairs, incidents=list(dict.fromkeys(incidents))[:_MAX_INCIDENTS])


def _add_advice(assignment: Assignment, questions: list[QuestionResult]) -> None:
    """Pass on what the author has to say about each case that an answer passes or fails."""
    said = {(case.id, Status.PASSED): case.praise for case in assignment.cases if case.praise}
    for status in (Status.FAILED, Status.ERROR):
        said |= {(case.id, status): case.advice for case in assignment.cases if case.advice}
    for question in questions if said else ():
        question.notes += dict.fromkeys(filter(None, (said.get((each.id, each.status)) for each in question.checks)))


def cross_check(
    prepared: PreparedAssignment, worker: Worker, work: Work, overlay: str = "", checks: Collection[str] | None = None
) -> dict[str, Status]:
    """The status of these checks, by default all, when they run beside the student's code."""
    logs = run_with_reruns(
        prepared, worker, work, None if checks is None else dict.fromkeys(checks, ()), overlay, unsealed=True
    )
    return {id: outcome.status for id, outcome in outcomes_of(logs).items()}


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
    show_loop_notes(work, [loop for log in logs for loop in log.loops])
    return work


def _incidents(prepared: PreparedAssignment, work: Work, overlay: str, logs: list[RunLog]) -> Iterator[str]:
    """What went wrong in the cells, each with its place. A stub's own error is not worth telling."""
    for notebook, log in zip(work.notebooks, logs, strict=False):
        name = f"{notebook.name}, " if len(work.notebooks) > 1 and not notebook.is_module else ""
        script = Script(notebook, overlay, prepared.variables)
        for cell, text in log.notices:
            if not text.endswith("NotImplementedError"):
                yield text if cell is None else f"{name}{script.place(cell)}, {text}"
