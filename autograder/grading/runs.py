"""Runs a submission's notebooks at one worker, each with its checks in their places."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from autograder.bridge.policy import Cause
from autograder.candidate.plan import RunPlan
from autograder.course.model import Assignment, Files
from autograder.examiner.messages import Check, Job, Outcome, Purpose, Step, encode
from autograder.grading.backends.base import Worker
from autograder.grading.packages import packages_to_preload
from autograder.grading.script import Script, for_work, plan_for, sources_of
from autograder.grading.supervisor import RunLog, Supervisor
from autograder.grading.variables import Variables, variable_answers
from autograder.intake import read_work
from autograder.intake.model import Notebook, Work
from autograder.pysource.lexical import bindings, words
from autograder.results import Failure, FailureKind, Status

# The ids of the checks to run, each with the names of the student's functions that the reference's replace.
Wanted = Mapping[str, tuple[str, ...]]


@dataclass
class PreparedAssignment:
    """An assignment with its collected checks and their time limits."""

    assignment: Assignment
    checks: list[Check]
    limits: Mapping[str, float]
    sealed: bool
    unsealed_checks: frozenset[str] = frozenset()  # those allowed to run beside the student's code
    stand_ins: bool = False  # whether a slip is charged only once
    guessable: frozenset[str] = frozenset()  # the questions whose checks a lucky guess would pass
    reads: Mapping[str, Collection[str]] = field(default_factory=dict)  # the globals that the reference's checks read
    loaded: frozenset[str] = frozenset()  # the modules that every candidate starts with

    @cached_property
    def plan(self) -> RunPlan:
        return plan_for(self.assignment)

    @cached_property
    def _reference(self) -> Notebook:
        assignment = self.assignment
        return read_work(assignment, assignment.reference).notebooks[0] if assignment.reference else Notebook("", [])

    @cached_property
    def variables(self) -> Variables:
        return variable_answers(self.assignment, self._reference)

    @cached_property
    def _solved_names(self) -> set[str]:
        return bindings("\n".join(cell.source for cell in self._reference.cells if cell.kind == "code"))

    def packages_for(self, work: Work) -> tuple[str, ...]:
        """Those that its worker should have loaded, beyond the reference's."""
        return packages_to_preload(sources_of(work), [*work.files, *self.assignment.files], self.loaded)

    def place_of(self, check: Check, script: Script) -> int:
        """How many of the script's cells run before the check."""
        if check.cell or check.question not in self.variables:
            return script.tests[check.cell[1]] if check.cell else len(script.cells)
        read = {*self.reads.get(check.id, ()), *self._solved_names.intersection(check.mentions)}
        return script.end_of(check.question, read)


def run_checks(
    prepared: PreparedAssignment,
    worker: Worker,
    work: Work,
    wanted: Wanted | None = None,
    overlay: str = "",
    **job_fields: Any,
) -> list[RunLog]:
    """Run the `wanted` checks, by default all. Returns one log for each notebook, up to the last that had to run."""
    logs = _run_notebooks(prepared, worker, work, wanted, overlay, job_fields)
    outcomes = outcomes_of(logs)
    if changed := frozenset(id for id, outcome in outcomes.items() if outcome.changed):
        # In new processes, so that code which keeps state meets each call once. It can only lose points by this.
        again = {id: (wanted or {}).get(id, ()) for id, each in outcomes.items() if each.status is not Status.TIMEOUT}
        options = job_fields | {"isolated": changed, "fail_fast": False}
        for log in _run_notebooks(prepared, worker, work, again, overlay, options):
            for id in changed & log.outcomes.keys():
                _confirm(outcomes[id], log.outcomes[id])
    return logs


def outcomes_of(logs: list[RunLog]) -> dict[str, Outcome]:
    return {id: outcome for log in logs for id, outcome in log.outcomes.items()}


def _confirm(first: Outcome, isolated: Outcome) -> None:
    """A check that passed after the code changed its input must also pass with that input as the test built it."""
    if isolated.status is Status.PASSED or (first.share and isolated.share and isolated.share >= first.share):
        return
    first.status, first.share, first.cause = isolated.status, isolated.share, isolated.cause
    first.example, first.behaviour = isolated.example, isolated.behaviour
    first.failure = Failure(FailureKind.CHANGED_ARGUMENT) if first.changed == "input" else None
    first.message = f"It passes only because the code changes the test's {first.changed}.\n{isolated.message}"
    if first.changed == "setting":
        first.status, first.cause = Status.HELD, Cause.CHANGED_SETTING.value


def _run_notebooks(
    prepared: PreparedAssignment,
    worker: Worker,
    work: Work,
    wanted: Wanted | None,
    overlay: str,
    job_fields: dict[str, Any],
) -> list[RunLog]:
    if wanted is None:
        wanted = dict.fromkeys((check.id for check in prepared.checks), ())
    job_fields["unsealed"] = job_fields.get("unsealed") or not prepared.sealed
    # A notebook without checks may still write a file that a later one reads.
    last = max((_notebook_of(check) for check in prepared.checks if check.id in wanted), default=-1)
    if job_fields.get("purpose") is Purpose.ERRORS:  # one run imports all of a program's modules
        last = max(0, sum(not notebook.is_module for notebook in work.notebooks) - 1)
    notebooks = work.notebooks if job_fields.get("purpose") is Purpose.SHOW else work.notebooks[: last + 1]
    files, logs = own_files(prepared.assignment, work), list[RunLog]()
    common = for_work(prepared.plan, work, files)
    for number, notebook in enumerate(notebooks):
        script = Script(notebook, overlay, prepared.variables)
        checks = [check for check in prepared.checks if _notebook_of(check) == number]
        # The names of the reference's own helpers are none of the student's business.
        functions = prepared.plan.functions & words("\n".join(source for source, _ in script.cells))
        plan = replace(common, functions=functions, is_script=notebook.is_script)
        steps = _steps(prepared, script, checks, wanted)
        job = Job(script.cells, steps, files=list(files), plan=encode(plan), **job_fields)
        checks_bind_names = prepared.assignment.runner.tests_are_cells
        logs.append(Supervisor(worker, job, prepared.limits, checks_bind_names).run(files, carry_on=bool(logs)))
    return logs


def own_files(assignment: Assignment, work: Work) -> Files:
    """The student's files, less those of which the assignment's own copy is used."""
    given = assignment.files.keys() - set(assignment.editable)
    return {name: data for name, data in work.files.items() if name not in given}


def _notebook_of(check: Check) -> int:
    return check.cell[0] if check.cell else 0


def _steps(prepared: PreparedAssignment, script: Script, checks: list[Check], wanted: Wanted) -> list[Step]:
    """A check among the cells runs even if it is not wanted, since a later one may need the names that it binds."""
    steps = [
        Step(check.id, prepared.place_of(check, script), wanted.get(check.id, ()), check.id in wanted)
        for check in checks
        if check.cell or check.id in wanted
    ]
    # A right variable takes the place of a wrong one just after that one's own checks, for the later cells to use.
    replaced = {name for names in wanted.values() for name in names}
    for question, names in prepared.variables.items():
        if names & replaced and (own := [check for check in checks if check.question == question]):
            after = max(prepared.place_of(check, script) for check in own)
            if not any(check.id in wanted for check in own):  # one that is never bound would be put in too late
                after = min(after, script.end_of(question, names & script.bound))
            steps.append(Step(own[0].id, after, tuple(sorted(names & replaced)), counts=False))
    steps.sort(key=lambda step: step.after)
    while steps and not steps[-1].counts:
        steps.pop()
    return steps
