"""Watches a sitting from outside: enforces its limits, and after a crash starts again without the fatal step."""

from __future__ import annotations

import errno
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from autograder.course.model import Files
from autograder.errors import UnclearSubmission
from autograder.examiner.messages import Began, Broke, Finished, Job, Noticed, Outcome, Reached, Shown, read_events
from autograder.grading.backends.base import Worker
from autograder.results import Status

CELLS = "(cells)"  # the key of the time limit for one top-level statement
_TICK = 0.05
_GRACE = 1.0  # CPU seconds between the interrupt and the kill
_SLEEP_FACTOR = 1.5
_MAX_STOPPED_STATEMENTS = 12

Place = str | tuple[int, int]  # a check, or a cell and a statement in it
_LOADING = (-1, -1)


class GraderFault(Exception):
    """Something went wrong that the student did not cause."""


@dataclass
class RunLog:
    """What came of a job."""

    outcomes: dict[str, Outcome] = field(default_factory=dict)
    notices: dict[tuple[int | None, str], None] = field(default_factory=dict)  # in order, each once
    shown: dict[int, str] = field(default_factory=dict)
    summary: Finished | None = None


class Supervisor:
    def __init__(self, worker: Worker, job: Job, limits: Mapping[str, float], checks_bind_names: bool) -> None:
        self._worker, self._job, self._limits, self._replays_checks = worker, job, limits, checks_bind_names
        self._log = RunLog()
        self._stopped: set[Place] = set()
        self._crashed: set[Place | None] = set()
        self._counted = {step.check for step in job.steps if step.counts}
        self._cell_seconds = 0.0

    def run(self, files: Files, carry_on: bool = False) -> RunLog:
        job = self._job
        while not self._attempt(job, None if carry_on else files):
            carry_on = False
            done = self._stopped if self._replays_checks else self._log.outcomes
            skipped = [place for place in self._stopped if isinstance(place, tuple)]
            job = replace(job, steps=[step for step in job.steps if step.check not in done], skipped=skipped)
            if self._job.fail_fast and any(each.status is not Status.PASSED for each in self._log.outcomes.values()):
                break
            if self._job.steps and not any(step.check not in self._log.outcomes for step in job.steps):
                break
        return self._log

    def _attempt(self, job: Job, files: Files | None) -> bool:
        """Whether it ran to its end."""
        self._place: Place | None = None
        self._offset, self._moves = 0, 0
        self._broke: Broke | None = None
        self._worker.start(job, files)
        try:
            stopped, breach = self._watch()
        finally:
            ending = self._worker.end()
        if not (stopped or breach):
            self._read()
        if self._log.summary:
            return True
        if not stopped:
            self._blame(breach, ending, job.unsealed)
        return False

    def _watch(self) -> tuple[bool, str]:
        """Returns whether it was killed for time, and any other limit that it passed."""
        moves, last_cpu, last_tick, cpu, asleep, interrupted = -1, None, time.monotonic(), 0.0, 0.0, False
        while not self._worker.wait(_TICK):
            usage, now = self._worker.usage(), time.monotonic()
            self._read()
            spent = max(0.0, usage.cpu - last_cpu) if last_cpu is not None else 0.0
            # Time spent waiting for a busy machine is neither used nor slept, so a score does not depend on load.
            slept = 0.0 if usage.runnable else max(0.0, min(now - last_tick, 4 * _TICK) - spent)
            last_cpu, last_tick = usage.cpu, now
            if usage.breach:
                return False, usage.breach
            if not isinstance(self._place, str):
                self._charge_cells(spent + slept)
            if moves != self._moves:
                moves, cpu, asleep, interrupted = self._moves, 0.0, 0.0, False
                continue
            cpu, asleep = cpu + spent, asleep + slept
            limit = self._limits[self._place if isinstance(self._place, str) else CELLS]
            if interrupted and cpu + asleep > _GRACE:
                return True, ""
            if not interrupted and (cpu > limit or asleep > limit * _SLEEP_FACTOR):
                self._stop(Status.TIMEOUT, f"{'ran' if cpu > limit else 'waited'} past its limit of {limit:g} s")
                cpu, asleep, interrupted = 0.0, 0.0, True
                if not self._worker.interrupt():
                    return True, ""
        return False, ""

    def _charge_cells(self, seconds: float) -> None:
        self._cell_seconds += seconds
        allowed = max(120, 2 * _MAX_STOPPED_STATEMENTS * self._limits[CELLS])
        if self._cell_seconds > allowed:
            raise UnclearSubmission(
                f"Its cells ran for more than {allowed:g} s in all. Look at it, and mark it by hand."
            )

    def _read(self) -> None:
        try:
            events, length = read_events(self._worker.journal(self._offset))
        except (msgspec.DecodeError, ValueError, ZeroDivisionError):  # only unsealed code can reach the journal
            events, length = [Broke("it damaged the grader's records")], 0
        self._offset += length
        log = self._log
        for event in events:
            match event:
                case Began(check) if check in self._limits:
                    self._place, self._moves = check, self._moves + 1
                case Outcome(check) if check in self._counted:
                    log.outcomes.setdefault(check, event)
                case Reached(cell, statement):
                    self._place, self._moves = (cell, statement), self._moves + 1
                case Noticed(_, text) if f"[Errno {errno.ENOSPC}]" in text:  # a student's own quota gives EFBIG
                    raise GraderFault(f"This machine's disk seems full ({text}). Make room, and grade again.")
                case Noticed(cell, text) if not text.endswith("KeyboardInterrupt"):
                    log.notices[cell, text] = None
                case Shown(cell, outputs):
                    log.shown[cell] = outputs
                case Broke():
                    self._broke = event
                case Finished():
                    log.summary = event

    def _blame(self, breach: str, ending: str, unsealed: bool) -> None:
        # Once could be bad luck: a kill from outside, or something that an earlier check left behind.
        if self._place not in self._crashed:
            self._crashed.add(self._place)
            return
        broke = self._broke
        if self._place is None or (not breach and not (broke.by_student if broke else unsealed)):
            raise GraderFault(broke.reason if broke else "the examiner's process died")
        detail = ending or (broke.reason if broke else "")
        self._stop(Status.ERROR, breach or f"crashed ({detail})")

    def _stop(self, status: Status, what: str) -> None:
        place = self._place
        if place is None:
            raise GraderFault("the examiner did not start")
        if isinstance(place, str):
            if place in self._counted:
                self._log.outcomes.setdefault(
                    place, Outcome(place, status, None, f"The code {what}.", None, str(status))
                )
        else:
            if place in self._stopped:
                place = (place[0], -1)
            stuck = place == _LOADING or place in self._stopped
            if stuck or sum(isinstance(each, tuple) for each in self._stopped) >= _MAX_STOPPED_STATEMENTS:
                raise UnclearSubmission(
                    f"Its code {what} in too many places to go on. Look at it, and mark it by hand."
                )
            self._log.notices[place[0], f"a statement {what}, and was left out"] = None
        self._stopped.add(place)
