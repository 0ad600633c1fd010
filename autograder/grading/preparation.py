"""What is done once for an assignment, before any student: collect its tests, test the sandbox, run the reference."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from autograder.course.findings import suggest
from autograder.course.model import Assignment, Files, Rules
from autograder.errors import AutograderError, UnclearSubmission
from autograder.examiner.messages import Check, Purpose
from autograder.grading import calibrate, machine
from autograder.grading.backends.base import Backend, Worker
from autograder.grading.pool import WorkerPool
from autograder.grading.runs import PreparedAssignment, run_checks
from autograder.grading.script import Script
from autograder.grading.second_run import guessable_questions
from autograder.grading.supervisor import RunLog
from autograder.grading.variables import variable_answers
from autograder.intake import read_work
from autograder.intake.model import Work
from autograder.results import Outline
from autograder.sandbox import CannotConfine


def reference_cells(assignment: Assignment) -> list[tuple[str, str]]:
    """The code of the reference solution. A release has none."""
    return Script(_read_reference(assignment).notebooks[0]).cells if assignment.reference else []


def reference_stops(assignment: Assignment) -> dict[str, tuple[int, list[str]]]:
    """For each question that is tested in place, how many of the reference's cells give its variables, and those."""
    if not assignment.reference:
        return {}
    notebook = _read_reference(assignment).notebooks[0]
    variables = variable_answers(assignment, notebook)
    script = Script(notebook, in_place=variables)
    return {question: (script.end_of(question, names), sorted(names)) for question, names in variables.items()}


def prepare(
    assignment: Assignment, pool: WorkerPool, allow_unsealed: bool, stored_limits: Mapping[str, float]
) -> tuple[PreparedAssignment, Outline]:
    """Make the pool ready to grade. `stored_limits` are an earlier run's time limits, which are kept."""
    backend = pool.backend
    setup, checks = backend.stage.setup, _collect_checks(assignment, backend)
    assignment = assignment.with_questions(check.question for check in checks)
    try:
        if assignment.reference or backend.sealed:
            played = _run_reference(assignment, pool, checks)
        else:
            played = calibrate.without_reference(assignment, checks)
    except CannotConfine as error:
        raise AutograderError(
            f"This kernel or container refuses the sandbox ({error}).",
            f"`autograder doctor` says more. {machine.NO_SANDBOX_ADVICE}",
        ) from error
    except UnclearSubmission as error:
        raise AutograderError(f"The reference solution cannot be run. {error}") from error
    limits = calibrate.time_limits(assignment, checks, played, stored_limits)
    listed = assignment.settings.unsealed
    allowed = allow_unsealed or setup.visible  # visible tests hold no secret and earn no points
    named = [check for check in checks if check.id in listed or check.question in listed]
    unsealed = frozenset(check.id for check in (checks if allowed else named)) - played.broken.keys()
    if assignment.runner.tests_are_cells:  # a master notebook need not hold a solution
        unsealed |= {check.id for check in named}
    stand_ins = assignment.settings.charge_slips_once and bool(setup.reference)
    guessable = guessable_questions(checks, played.calibration)
    if not unsealed.isdisjoint(played.unsealable):  # each student's code will also run in an examiner
        beside = ("autograder.candidate.requests", "autograder.candidate.loops.watch")
        played.calibration.modules = [*played.calibration.modules, *beside]
    backend.adopt(played.calibration, played.candidate_modules)
    prepared = PreparedAssignment(assignment, checks, limits, backend.sealed, unsealed, stand_ins, guessable)
    prepared.loaded = frozenset(played.candidate_modules)
    prepared.reads = {id: policy.reads for id, policy in played.calibration.policies.items()}
    return prepared, calibrate.outline(assignment, checks, played, limits)


def _read(assignment: Assignment, files: Files, what: str) -> Work:
    try:
        return read_work(assignment, files)
    except UnclearSubmission as error:
        raise AutograderError(
            f"The {what} of {assignment.name} cannot be read: {error.message.cause}",
            "A reference.py is matched to the questions by the names that their stubs define, such as `def mean(x)`. "
            "Where a stub defines none, save a solved copy of the notebook as reference.ipynb.",
        ) from error


def _read_reference(assignment: Assignment) -> Work:
    return _read(assignment, assignment.reference, "reference solution")


def _collect_checks(assignment: Assignment, backend: Backend) -> list[Check]:
    catalogue, setup = backend.catalogue(), backend.stage.setup
    if catalogue.problem:
        problem = catalogue.problem.replace(f"{backend.stage.path}/", "")
        raise AutograderError(f"The tests of {assignment.name} have problems.\n{problem}")
    tested = {check.question for check in catalogue.checks}
    if assignment.runner.tests_name_questions:
        ruled = [each.name for each in assignment.questions if each.rules != Rules() and each.name not in tested]
        if ruled and not setup.visible:
            raise AutograderError(
                f"The settings of {assignment.name} have [questions.{ruled[0]}], but no test belongs to it. "
                + suggest(ruled[0], sorted(tested))
            )
    elif not setup.visible and (bare := [question for question in setup.questions if question not in tested]):
        raise AutograderError(
            f"No test in solutions/{assignment.name} belongs to {', '.join(bare)}. Add one with "
            f'@pytest.mark.question("{bare[0]}"), or remove the answer cell.'
        )
    return catalogue.checks


def _require_sound_sandbox(backend: Backend, worker: Worker) -> None:
    if broken := [promise for promise, kept in backend.test_sandbox(worker).items() if not kept]:
        raise AutograderError(
            f"The sandbox is not sound here, so no one was graded. It should hold that a student's code "
            f"{'; '.join(broken)}.",
            f"{machine.UNSOUND_ADVICE} `autograder doctor` says more. {machine.NO_SANDBOX_ADVICE}",
        )


def _run_reference(assignment: Assignment, pool: WorkerPool, checks: list[Check]) -> calibrate.ReferenceRun:
    backend, reference = pool.backend, _read_reference(assignment) if assignment.reference else None
    with pool.calibration_worker() as worker:
        _require_sound_sandbox(backend, worker)
        if reference is None:
            return calibrate.ReferenceRun()

        def run(purpose: Purpose, **options: Any) -> list[RunLog]:
            blank = purpose is Purpose.SURVEY
            limits = calibrate.time_limits(assignment, checks, calibrate.ReferenceRun() if blank else None, {})
            work = _read(assignment, assignment.blank, "released notebook") if blank else reference
            prepared = PreparedAssignment(assignment, checks, limits, backend.sealed)
            return run_checks(prepared, worker, work, purpose=purpose, **options)

        return calibrate.calibrate(run, checks, backend.sealed, assignment.runner)
