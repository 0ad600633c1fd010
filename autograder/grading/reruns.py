"""Some checks fail only through the way in which the grader runs the code. These are run again, or held."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace

from autograder.candidate.faults import OUT_OF_MEMORY, MachineCause
from autograder.examiner.messages import Outcome
from autograder.grading import cpu_clock
from autograder.grading.backends.base import Worker
from autograder.grading.runs import PreparedAssignment, Wanted, outcomes_of, run_checks
from autograder.grading.script import Script, gpu_names, sources_of
from autograder.grading.supervisor import RunLog
from autograder.intake.model import Work
from autograder.results import Status

NEEDS_MAIN_BLOCK = 'the answer is right only after its `if __name__ == "__main__":` block has run'
SLOWED_BY_FORBID = "the code keeps its time limit only while it is not watched for forbidden names"
BUSY_HOST = "the code ran out of time while this machine counted waiting for a busy host as CPU time"
_KILLED = re.compile(r"MB of memory|crashed \(|BrokenProcessPool")  # code in C, or the kernel, may not say why
_MAX_SLOWDOWN = 10  # of code that is watched; the most that was measured is 4
_LOOKS_FOR_PRESENCE = re.compile(r"\b(?:exists|is_?file|is_?dir|hasattr)\(")


def run_with_reruns(
    prepared: PreparedAssignment, worker: Worker, work: Work, wanted: Wanted | None, overlay: str, **job_fields: Any
) -> list[RunLog]:
    """Like `run_checks`. The outcomes in the logs are the final ones."""
    logs = run_checks(prepared, worker, work, wanted, overlay, **job_fields)
    if job_fields.get("fail_fast"):  # a mutant, which is nobody's grade
        return logs
    reruns = _Reruns(logs, partial(run_checks, worker=worker, overlay=overlay, **job_fields), wanted or {})
    reruns.by_a_true_clock(prepared, work)
    reruns.without_the_watch(prepared, work)
    reruns.with_the_main_block(prepared, work)
    _hold_slow_code_meant_for_a_gpu(prepared, work, outcomes_of(logs))
    _hold_code_short_of_memory(prepared, logs)
    return logs


class _Reruns:
    def __init__(self, logs: list[RunLog], run: partial[list[RunLog]], wanted: Wanted) -> None:
        self._logs, self._run, self._wanted = logs, run, wanted

    def _with_status(self, *statuses: Status) -> dict[str, Outcome]:
        return {id: outcome for id, outcome in outcomes_of(self._logs).items() if outcome.status in statuses}

    def _again(self, prepared: PreparedAssignment, work: Work, checks: Iterable[str]) -> dict[str, Outcome]:
        wanted = {id: self._wanted.get(id, ()) for id in checks}
        return outcomes_of(self._run(prepared, work=work, wanted=wanted)) if wanted else {}

    def _adopt(self, outcome: Outcome) -> None:
        next(log for log in self._logs if outcome.check in log.outcomes).outcomes[outcome.check] = outcome

    def _late(self) -> dict[str, Outcome]:
        """The checks that ran out of time, or may have failed because a statement did."""
        knock_on = (Status.FAILED, Status.ERROR, Status.UNANSWERED) if any(log.late_cells for log in self._logs) else ()
        return self._with_status(Status.TIMEOUT, *knock_on)

    def by_a_true_clock(self, prepared: PreparedAssignment, work: Work) -> None:
        """Where waiting may count as CPU time, a time-out stands only if it comes again while the host is quiet."""
        late = {id: each for id, each in self._late().items() if not (each.loop and each.loop.is_proved)}
        if not (late and cpu_clock.may_count_waiting()):
            return
        if not cpu_clock.is_running_fast():
            logs = self._run(prepared, work=work, wanted={id: self._wanted.get(id, ()) for id in late})
            for outcome in outcomes_of(logs).values():
                self._adopt(outcome)
            late = _Reruns(logs, self._run, self._wanted)._late()
            if not (late and cpu_clock.is_running_fast()):
                return
        for outcome in late.values():
            outcome.status, outcome.cause = Status.HELD, BUSY_HOST
            outcome.message += " The host was busy, and this machine counts waiting for it. Grade it again."

    def without_the_watch(self, prepared: PreparedAssignment, work: Work) -> None:
        """`forbid` slows the code, which must not cost it a time-out.

        So the time is judged without the watch. What keeps the limit then is watched again, with time to spare.
        """
        if not prepared.plan.forbidden:
            return
        unwatched, patient = copy.copy(prepared), copy.copy(prepared)
        unwatched.plan = replace(prepared.plan, forbidden=())
        patient.limits = {place: seconds * _MAX_SLOWDOWN for place, seconds in prepared.limits.items()}
        timed = self._again(unwatched, work, [id for id, outcome in self._late().items() if not outcome.loop])
        earning = [id for id, outcome in timed.items() if outcome.status is Status.PASSED or outcome.share]
        for id in self._with_status(Status.TIMEOUT).keys() & timed.keys() - earning:
            self._adopt(timed[id])
        for outcome in self._again(patient, work, earning).values():
            if outcome.status is Status.TIMEOUT:
                outcome.status, outcome.cause = Status.HELD, SLOWED_BY_FORBID
            self._adopt(outcome)

    def with_the_main_block(self, prepared: PreparedAssignment, work: Work) -> None:
        """A script is first run as if imported, yet its `__main__` block may make a file or a name that a test needs.

        A check that found nothing there gains its points. One that found another answer is held, since two answers
        would be two guesses.
        """
        scripts = [each for each in work.notebooks if each.is_script]
        if not any("__main__" in source for each in scripts for source, _ in Script(each).cells):
            return
        first = self._with_status(Status.FAILED, Status.ERROR, Status.UNANSWERED)
        whole = replace(work, notebooks=[replace(each, is_script=False) for each in work.notebooks])
        for id, outcome in self._again(prepared, whole, first).items():
            had_answered = first[id].status is Status.FAILED and not _LOOKS_FOR_PRESENCE.search(first[id].message)
            earns_more = outcome.status is Status.PASSED or (outcome.share or 0) > (first[id].share or 0)
            if earns_more and had_answered:
                self._adopt(replace(first[id], status=Status.HELD, cause=NEEDS_MAIN_BLOCK, share=None))
            elif earns_more or (outcome.status in (Status.HELD, Status.FAILED) and not had_answered):
                self._adopt(outcome)


def _hold_code_short_of_memory(prepared: PreparedAssignment, logs: list[RunLog]) -> None:
    """Code that passes a lowered limit may well keep the assignment's own. Any check may depend on a statement."""
    if not (usual := prepared.assignment.usual_memory_mb):
        return

    def may_be_for_memory(text: str) -> bool:
        return bool(OUT_OF_MEMORY.search(text) or _KILLED.search(text))

    in_cells = any(may_be_for_memory(text) for log in logs for _, text in log.notices)
    for outcome in outcomes_of(logs).values():
        is_lost = outcome.status not in (Status.PASSED, Status.HELD)
        if is_lost and (in_cells or may_be_for_memory(outcome.message)):
            outcome.status, outcome.cause = Status.HELD, MachineCause.MEMORY.value
        if outcome.cause == MachineCause.MEMORY:
            outcome.message += f"\nIt had {prepared.assignment.settings.memory_mb:g} MB, in place of {usual:g} MB."


def _hold_slow_code_meant_for_a_gpu(prepared: PreparedAssignment, work: Work, outcomes: dict[str, Outcome]) -> None:
    """Code that looked for a GPU, and fell back to the CPU, may well keep the limit where it was written."""
    late = [check for check in prepared.checks if check.id in outcomes and outcomes[check.id].status is Status.TIMEOUT]
    if late and (names := gpu_names(sources_of(work))):
        answers = {question.name: question.names for question in prepared.assignment.questions}
        for check in late:
            if not answers.get(check.question) or not names.isdisjoint(answers[check.question]):
                outcome = outcomes[check.id]
                outcome.status, outcome.cause = Status.HELD, MachineCause.GPU.value
                outcome.message += " It looks for a GPU, and had to run without one."
