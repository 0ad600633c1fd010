"""The visible tests, run inside a student's own notebook on the names that it has now."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from autograder.bridge.ambient import generators_kept
from autograder.candidate.forbidden import Watch
from autograder.candidate.loops.watch import source_of
from autograder.candidate.own_code import OwnCode
from autograder.candidate.requests import Requests
from autograder.candidate.shell import Shell
from autograder.course.model import Assignment
from autograder.errors import AutograderError
from autograder.examiner.messages import (
    Began,
    Broke,
    Calibration,
    Check,
    Event,
    Job,
    Looping,
    Outcome,
    Setup,
    Step,
    encode,
)
from autograder.examiner.pytests.suite import PytestSuite
from autograder.examiner.run import NotebookRun
from autograder.grading.backends.stage import make_setup
from autograder.grading.calibrate import ReferenceRun, time_limits
from autograder.grading.loop_notes import describe_loop
from autograder.grading.script import plan_for
from autograder.grading.supervisor import IN_ENDLESS_LOOP
from autograder.pysource.lexical import assignments
from autograder.results import Status


def run_live(
    assignment: Assignment, folder: Path, namespace: dict[str, Any], question: str | None
) -> dict[str, list[tuple[Check, Outcome]]]:
    """Each question's checks with their outcomes: those of one question, or with None of all."""
    setup = make_setup(assignment, [], folder, folder, visible=True, seed=0)
    events: list[Event] = []
    clock: list[float] = []  # the CPU time at each event

    def note(event: Event) -> None:
        events.append(event)
        clock.append(time.thread_time())

    with generators_kept(), _collected(setup) as suite:  # the student's own draws go on as if nothing had run
        checks = {check.id: check for check in suite.checks if question in (None, check.question)}
        shell = Shell()
        shell.namespace.update({name: value for name, value in namespace.items() if name != "In"})
        job = Job([], [Step(id, 0) for id in checks], plan=encode(plan := plan_for(assignment)))
        if plan.forbidden:
            shell.watch = Watch(plan, namespace)
            shell.watch.note_given(assignments("\n".join(plan.given_lines)))
        own_code = OwnCode(plan, str(folder), shell.watch)
        with own_code.over_running_session(namespace) if shell.watch else nullcontext():
            NotebookRun(setup, suite, Calibration(), job, note).run_beside(shell, Requests(shell))
    found: dict[str, list[tuple[Check, Outcome]]] = {}
    limits, began = time_limits(assignment, list(checks.values()), ReferenceRun(), {}), 0.0
    loop = None  # in which the current check was stopped
    for event, seconds in zip(events, clock, strict=True):
        loop = event.loop if isinstance(event, Looping) and event.is_stopped else loop
        began = seconds if isinstance(event, Began) else began
        if isinstance(event, Broke):
            raise AutograderError(f"The checks could not be run:\n{event.reason}")
        if isinstance(event, Outcome):
            if loop:
                message = describe_loop(loop, source_of(loop.filename)) or f"The code {IN_ENDLESS_LOOP}."
                event, loop = Outcome(event.check, Status.TIMEOUT, message=message), None
            elif event.status is Status.PASSED and seconds - began > (limit := limits[event.check]):
                event.status, event.message = Status.TIMEOUT, f"The code ran past its limit of {limit:g} s."
            found.setdefault(checks[event.check].question, []).append((checks[event.check], event))
    return found


@contextmanager
def _collected(setup: Setup) -> Iterator[PytestSuite]:
    suite = PytestSuite(setup)
    try:
        yield suite
    finally:
        suite.close()
        for name, module in list(sys.modules.items()):
            if getattr(module, "__file__", None) in setup.test_files:
                del sys.modules[name]
