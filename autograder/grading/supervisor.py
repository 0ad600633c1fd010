"""Watches a job from outside: enforces its limits, and after a crash starts again without the fatal step."""

from __future__ import annotations

import errno
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from autograder.candidate.loops import LoopClaim
from autograder.course.model import Files
from autograder.errors import UnclearSubmission
from autograder.examiner.messages import (
    Began,
    Broke,
    Crossing,
    Explored,
    Finished,
    Job,
    Looping,
    Noticed,
    Outcome,
    Reached,
    Shown,
    read_events,
)
from autograder.grading.backends.base import Worker
from autograder.grading.patience import use_up_patience
from autograder.results import Status

CELLS = "(cells)"  # the key of the time limit for one top-level statement
_TICK = 0.05
_GRACE = 1.0  # CPU seconds between the interrupt and the kill
_SLEEP_FACTOR = 1.5
_MIN_GRADER_SECONDS = 10.0  # the test and the bridge may take this long, however short the limit for the code is
_MAX_STOPPED_STATEMENTS = 12
_FULL_DISK = 1 << 20  # with fewer bytes free than this, any failure may be the disk's
_ROOM_FOR_A_RUN = 256 << 20
_NO_SPACE = re.compile(rf"\[Errno ({errno.ENOSPC}|{getattr(errno, 'EDQUOT', errno.ENOSPC)})\]")
IN_ENDLESS_LOOP = "was stopped in a loop that never ends"
_IN_SAME_LOOP = "was stopped in a loop that has no way out, and that has used up a check's limit already"
_RAISE_THE_LIMIT = "the setting `time_limit`"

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
    explored: dict[str, bytes] = field(default_factory=dict)
    summary: Finished | None = None
    late_cells: bool = False  # a statement ran out of time
    loops: list[LoopClaim] = field(default_factory=list)  # those in which statements were stopped


@dataclass
class _Stopwatch:
    """The seconds that one check or one statement has taken."""

    cpu: float = 0
    examiner: float = 0  # its part of `cpu`
    asleep: float = 0
    interrupted: bool = False  # once it is, the seconds count from the interrupt


class Supervisor:
    """Runs one job at one worker. `limits` are in CPU seconds, for each check and for `CELLS`.

    With `checks_bind_names`, later checks need what earlier ones define, so a restart runs those again too.
    """

    def __init__(self, worker: Worker, job: Job, limits: Mapping[str, float], checks_bind_names: bool) -> None:
        self._worker, self._job, self._limits, self._replays_checks = worker, job, limits, checks_bind_names
        self._log = RunLog()
        self._stopped: set[Place] = set()
        self._crashed: set[Place | None] = set()
        self._counted = {step.check for step in job.steps if step.counts}
        self._cell_seconds = 0.0
        self._exhausted_loops: set[tuple[str, int]] = set()

    def run(self, files: Files, carry_on: bool = False) -> RunLog:
        """With `carry_on`, the folder stays as the job before left it."""
        job = self._job
        while not self._attempt(job, None if carry_on else files):
            carry_on = False
            done = self._stopped if self._replays_checks else self._log.outcomes
            skipped = [place for place in self._stopped if isinstance(place, tuple)]
            job = replace(job, steps=[step for step in job.steps if step.check not in done], skipped=skipped)
            job.exhausted_loops = frozenset(self._exhausted_loops)
            if self._job.fail_fast and any(each.status is not Status.PASSED for each in self._log.outcomes.values()):
                break
            if self._job.steps and not any(step.check not in self._log.outcomes for step in job.steps):
                break
        self._require_room_on_disk()
        return self._log

    def _require_room_on_disk(self) -> None:
        """A failure on a full disk is no verdict. Anyone can raise that error, so the disk itself is asked."""
        texts = [text for _, text in self._log.notices]
        texts += [outcome.message for outcome in self._log.outcomes.values() if outcome.status is not Status.PASSED]
        # A file that did not fit may have been removed since, which leaves the disk only nearly full.
        needed = _ROOM_FOR_A_RUN if any(map(_NO_SPACE.search, texts)) else _FULL_DISK
        if texts and not self._worker.folder.disk_has_room(needed):
            raise GraderFault(
                "The disk that holds this machine's temporary files is full. Make room there, or set TMPDIR to a "
                "folder on another disk, and grade again."
            )

    def _attempt(self, job: Job, files: Files | None) -> bool:
        """Whether it ran to its end."""
        self._place: Place | None = None
        self._offset, self._moves, self._crossing = 0, 0, 0.0
        self._broke: Broke | None = None
        self._loops: list[LoopClaim] = []  # that the current step is in
        self._is_given_up = False  # on the current step, which has been told to stop
        self._worker.start(job, files)
        try:
            stopped, breach = self._watch()
        finally:
            ending = self._worker.end()
        if not (stopped or breach):
            self._read()
        if self._log.summary:
            return True
        if not (stopped or self._is_given_up):
            self._blame(breach, ending, job.unsealed)
        return False

    def _watch(self) -> tuple[bool, str]:
        """Returns whether it was killed for time, and any other limit that it passed."""
        moves, watch = -1, _Stopwatch()
        last, last_tick = None, time.monotonic()
        while not self._worker.wait(_TICK):
            usage, now = self._worker.usage(), time.monotonic()
            self._read()
            if usage.breach:
                return False, usage.breach
            spent, queued = (max(0.0, usage.cpu - last.cpu), max(0.0, usage.queued - last.queued)) if last else (0, 0)
            # Time spent waiting for a busy machine is neither used nor slept, so a score does not depend on load.
            slept = 0.0 if usage.runnable else max(0.0, min(now - last_tick, 4 * _TICK) - spent - queued)
            examiner = max(0.0, usage.trusted_cpu - last.trusted_cpu) if last else 0
            last, last_tick = usage, now
            use_up_patience(spent + slept)
            if not isinstance(self._place, str):
                self._charge_cells(spent + slept)
            if moves != self._moves:
                moves, watch = self._moves, _Stopwatch()
                continue
            watch.cpu += spent
            watch.examiner += examiner
            watch.asleep += slept
            if self._is_given_up and not watch.interrupted:  # it has stopped a loop by itself
                watch = _Stopwatch(interrupted=True)
            elif watch.interrupted:
                if watch.cpu + watch.asleep > _GRACE:
                    return True, ""
            elif self._stop_if_late(watch):
                watch = _Stopwatch(interrupted=True)
                if not self._worker.interrupt():
                    return True, ""
        return False, ""

    def _stop_if_late(self, watch: _Stopwatch) -> bool:
        """The code's own time and the grader's may each reach the limit. Only the first is the student's fault."""
        is_check = isinstance(self._place, str)
        limit = self._limits[str(self._place) if is_check else CELLS]
        crossing = min(self._crossing, watch.cpu) if is_check else 0
        graders_time = max(crossing, watch.examiner)  # the examiner reports a crossing only once it is over
        # The candidate's half of a crossing is only an estimate, so it can add only so much to the limit.
        own_time = watch.cpu - watch.examiner - min(crossing, limit) / 2
        is_late = own_time > limit or graders_time > max(limit, _MIN_GRADER_SECONDS)
        past = f"past its limit of {limit:g} s ({_RAISE_THE_LIMIT})"
        if is_late and is_check and graders_time > watch.cpu / 2:
            what = f"ran {past}, but most of that time went on the test, and on passing values to and from it"
            self._stop(Status.HELD, what, "the check ran out of time while passing values to and from the code")
        elif is_late:
            self._stop(Status.TIMEOUT, f"ran {past}")
        elif watch.asleep > limit * _SLEEP_FACTOR:
            self._stop(Status.TIMEOUT, f"waited {past}")
        else:
            return False
        return True

    def _charge_cells(self, seconds: float) -> None:
        self._cell_seconds += seconds
        allowed = max(120, 2 * _MAX_STOPPED_STATEMENTS * self._limits[CELLS])
        if self._cell_seconds > allowed:
            raise UnclearSubmission(
                f"Its cells ran for more than {allowed:g} s in all ({_RAISE_THE_LIMIT} raises that).",
                "Look at it, and mark it by hand.",
            )

    def _move_to(self, place: Place) -> None:
        self._place, self._moves, self._crossing = place, self._moves + 1, 0.0
        self._loops, self._is_given_up = [], False

    def _read(self) -> None:
        """Take in the journal's new events."""
        try:
            events, length = read_events(self._worker.journal(self._offset))
        except (msgspec.DecodeError, ValueError, ZeroDivisionError):  # only unsealed code can reach the journal
            events, length = [Broke("it damaged the grader's records")], 0
        self._offset += length
        log = self._log
        for event in events:
            match event:
                case Began(check) if check in self._limits:
                    self._move_to(check)
                case Crossing(seconds) if seconds >= 0 and not self._job.unsealed:
                    self._crossing = seconds
                case Looping(loop, is_stopped) if not self._is_given_up:
                    self._loops.append(loop)
                    if is_stopped:
                        self._stop(Status.TIMEOUT, IN_ENDLESS_LOOP if loop.is_proved else _IN_SAME_LOOP)
                case Outcome(check) if check in self._counted:
                    log.outcomes.setdefault(check, event)
                case Reached(cell, statement):
                    self._move_to((cell, statement))
                case Noticed(cell, text) if not text.endswith("KeyboardInterrupt"):
                    log.notices[cell, text] = None
                case Shown(cell, outputs):
                    log.shown[cell] = outputs
                case Explored(key, data):
                    log.explored[key] = data
                case Broke():
                    self._broke = event
                case Finished():
                    log.summary = event

    def _blame(self, breach: str, ending: str, unsealed: bool) -> None:
        """Decide whose fault it is that the job ended early."""
        # Once could be bad luck: a kill from outside, or something that an earlier check left behind.
        if self._place not in self._crashed:
            self._crashed.add(self._place)
            return
        broke = self._broke
        if self._place is None or (not breach and not (broke.by_student if broke else unsealed)):
            raise GraderFault(broke.reason if broke else "the examiner's process died")
        reason = broke.reason if broke else ""
        detail = reason if "memory" in reason else ending or reason  # the candidate exits once the examiner gives up
        self._stop(Status.ERROR, breach or f"crashed ({detail})")

    def _stop(self, status: Status, what: str, cause: str = "") -> None:
        """Give up on the current check or statement. `what` goes on from "The code", and `cause` is that of a hold."""
        place = self._place
        if place is None:
            raise GraderFault("the examiner did not start")
        self._is_given_up = True
        if isinstance(place, str):
            if not any(loop.is_proved for loop in self._loops):
                self._exhausted_loops.update(loop[:2] for loop in self._loops)
            if place in self._counted:
                outcome = Outcome(place, status, message=f"The code {what}.", behaviour=str(status), cause=cause)
                outcome.loop = self._loops[-1] if self._loops else None
                self._log.outcomes.setdefault(place, outcome)
        else:
            if place in self._stopped:
                place = (place[0], -1)
            stuck = place == _LOADING or place in self._stopped
            if stuck or sum(isinstance(each, tuple) for each in self._stopped) >= _MAX_STOPPED_STATEMENTS:
                raise UnclearSubmission(
                    f"In too many places to go on, its code {what}.", "Look at it, and mark it by hand."
                )
            self._log.loops += self._loops[-1:]
            self._log.late_cells |= status is Status.TIMEOUT
            self._log.notices[place[0], f"a statement {what}, and was left out"] = None
        self._stopped.add(place)
