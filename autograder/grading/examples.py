"""Finds, for a feedback page, a small input that is no hidden test and on which a student's function goes wrong.

Once for each function, the examiner makes up inputs like those of the tests and notes what the reference gives. Each
student's code is then tried on that table, the smallest input first, so it never runs beside the reference.
"""

from __future__ import annotations

import copy
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from autograder.course.model import Assignment, Files
from autograder.examiner.messages import Search, SearchCase, SearchStage, SearchTask, Subject, decode
from autograder.grading.backends.base import Worker
from autograder.grading.runs import PreparedAssignment, run_checks
from autograder.grading.supervisor import CELLS
from autograder.intake.model import Work
from autograder.pysource.lexical import python_text
from autograder.results import CheckResult, Counterexample, FailureKind, QuestionResult, Status

LOST = (Status.FAILED, Status.ERROR, Status.TIMEOUT)
_SECONDS = 2  # for one made-up call
_MAX_EXAMPLES = 3  # for one question
_MAX_ITEMS = 4  # of a tuple whose items the tests may check one at a time
# No right answer differs from the reference's in these ways, unless it was seen to in a check that it passed.
_GROSS = frozenset(
    map(FailureKind, ["raised", "none", "type", "shape", "transposed", "not_finite", "changed_argument", "too_slow"])
)
# Many a test allows these, so they count only where they have cost this code a check.
_ONLY_IF_CHARGED = frozenset(map(FailureKind, ["close", "order", "sign", "spelling", "changed_argument", "too_slow"]))
_REARRANGED = frozenset({FailureKind.ORDER, FailureKind.SIGN})

# Runs a search on a submission, with code on top of it, at the places of these checks. Gives what was reported, by key.
Explore = Callable[[Files, str, Search, Iterable[str]], dict[str, bytes]]
Recorded = dict[Subject, list[SearchCase]]


def explore(
    prepared: PreparedAssignment, worker: Worker, work: Work, overlay: str, search: Search, checks: Iterable[str]
) -> dict[str, bytes]:
    """One run of one stage. Without a sandbox there is no bridge to make the calls through, and nothing is found."""
    if not prepared.sealed:
        return {}
    if search.stage is not SearchStage.RECORD:
        prepared = copy.copy(prepared)
        prepared.limits = dict.fromkeys(prepared.limits, _SECONDS) | {CELLS: prepared.limits[CELLS]}
    logs = run_checks(prepared, worker, work, dict.fromkeys(checks, ()), overlay, search=search)
    return {key: data for log in logs for key, data in log.explored.items()}


def record_calls(assignment: Assignment, run: Explore, checks: Iterable[str]) -> Recorded:
    """The cases that these checks try on the reference."""
    found: Recorded = defaultdict(list)
    for data in run(assignment.reference, "", Search(SearchStage.RECORD), checks).values():
        for subject, trial in decode(data, list[tuple[Subject, SearchCase]]):
            found[subject].append(trial)
    return found


class ExampleSearch:
    """For one assignment, from any number of threads. `visible` are the cases of the visible tests."""

    def __init__(self, assignment: Assignment, run: Explore, checks: list[str], visible: Recorded) -> None:
        self._assignment, self._run = assignment, run
        self._hidden, self._visible = record_calls(assignment, run, checks), visible
        # These look only at a result's type or shape, so to pass one says nothing about its value.
        self._blind = set(run(assignment.reference, "", Search(SearchStage.SPOIL), checks))
        self._tables: Recorded = {}
        self._locks = {subject: threading.Lock() for subject in self._hidden}  # so that tables are built side by side

    @cached_property
    def _public_text(self) -> str:
        assignment = self._assignment
        files = (assignment.files | assignment.visible_tests).items()
        texts = [python_text(data) for name, data in files if name.endswith((".py", ".md", ".rst"))]
        return "\n".join([*texts, *(cell.source for each in assignment.templates for cell in each.cells)])

    def _stage(self, stage: SearchStage, files: Files, tasks: list[SearchTask], kind: Any, overlay: str = "") -> Any:
        """What each task gave, by its subject. One that could not be done is left out."""
        numbered = {str(number): task for number, task in enumerate(tasks)}
        search = Search(stage, numbered, self._public_text if stage is SearchStage.BUILD else "")
        found = self._run(files, overlay, search, {task.check for task in tasks}) if tasks else {}
        return {numbered[key].subject: decode(data, kind) for key, data in found.items()}

    def _table(self, subject: Subject) -> list[SearchCase]:
        """The hidden trials, which name their checks, and then the others."""
        with self._locks[subject]:
            if subject not in self._tables:
                hidden = self._hidden[subject]
                visible = [replace(trial, check="") for trial in self._visible.get(subject, ())]
                task = SearchTask(subject, hidden[0].check, hidden + visible)
                table = self._stage(SearchStage.BUILD, self._assignment.reference, [task], list[SearchCase]).get(
                    subject, []
                )
                self._tables[subject] = self._with_unread_items(self._agreed(replace(task, trials=table)))
            return self._tables[subject]

    def _agreed(self, task: SearchTask) -> list[SearchCase]:
        """The trials, marked where one of the course's other right answers gives another result."""
        trials = task.trials
        for variant in self._assignment.alternatives if trials else ():
            files, overlay = self._assignment.submission_of(variant)
            if not overlay or task.subject.name in overlay:
                agrees = self._stage(SearchStage.AGREE, files, [task], list[bool], overlay).get(task.subject, [])
                disputed = {number for number, is_same in enumerate(agrees) if not is_same}
                trials = [replace(each, is_disputed=True) if n in disputed else each for n, each in enumerate(trials)]
        return trials

    def _with_unread_items(self, trials: list[SearchCase]) -> list[SearchCase]:
        """The trials, marked where one check leaves an item of the result to another, as with precision and recall.

        To pass such a check with another value in that item does not show that the value is allowed.
        """
        hidden = [trial for trial in trials if trial.check]
        checks, items = {trial.check for trial in hidden}, max((trial.items for trial in hidden), default=0)
        unread: dict[str, tuple[int, ...]] = defaultdict(tuple)
        for item in range(items) if len(checks) > 1 and 1 < items <= _MAX_ITEMS else ():
            passed = checks & set(
                self._run(self._assignment.reference, "", Search(SearchStage.SPOIL, item=item), checks)
            )
            for check in passed if passed != checks else ():
                unread[check] += (item,)
        return [replace(trial, unread=unread[trial.check]) for trial in trials]

    def _suspects(self, result: QuestionResult) -> list[Subject]:
        """What the question's lost checks call. Another question's function is judged under that question."""
        lost = {check.id for check in result.checks if check.status in LOST}
        called = [subject for subject, trials in self._hidden.items() if any(each.check in lost for each in trials)]
        names = {name for each in self._assignment.questions if each.name == result.name for name in each.names}
        return [subject for subject in called if subject.name in names] or called

    def find(self, files: Files, results: list[QuestionResult]) -> dict[str, list[Counterexample]]:
        checks = {check.id: check for result in results for check in result.checks}
        suspects = {result.name: self._suspects(result) for result in results if result.status in LOST}
        replays = []
        for subject in dict.fromkeys(subject for each in suspects.values() for subject in each):
            own = [checks[id] for id in dict.fromkeys(each.check for each in self._hidden[subject]) if id in checks]
            settled = {check.id for check in own if check.status in (Status.PASSED, Status.FAILED, Status.ERROR)}
            trials = [
                trial if checks[trial.check].status is Status.PASSED else replace(trial, unread=())
                for trial in self._table(subject)
                if trial.check in settled
            ]
            is_strict = any(check.failure and check.failure.kind is FailureKind.TYPE for check in own)
            place = next(check.id for check in own if check.status in LOST)
            replays.append(SearchTask(subject, place, trials, is_strict))
        seen = self._stage(SearchStage.REPLAY, files, replays, list[FailureKind | None])
        tasks = [self._search_task(each, seen[each.subject], checks) for each in replays if each.subject in seen]
        found = self._stage(SearchStage.FIND, files, [task for task in tasks if task.kinds], Counterexample | None)
        examples = {name: [found[each] for each in own if found.get(each)] for name, own in suspects.items()}
        return {name: own[:_MAX_EXAMPLES] for name, own in examples.items() if own}

    def _search_task(
        self, replay: SearchTask, kinds: list[FailureKind | None], checks: dict[str, CheckResult]
    ) -> SearchTask:
        """Which differences from the reference are slips. Those that the hidden checks let pass are not.

        `kinds` are how the code differed on the replay's trials.
        """
        own = [checks[trial.check] for trial in self._hidden[replay.subject] if trial.check in checks]
        # A check that passed only beside a right earlier answer shows nothing.
        seen = [pair for pair in zip(replay.trials, kinds, strict=False) if not checks[pair[0].check].stand_ins]
        tolerated = [(trial, kind) for trial, kind in seen if kind and checks[trial.check].status is Status.PASSED]
        in_lost_checks = [kind for trial, kind in seen if checks[trial.check].status in LOST]
        charged = {check.failure.kind for check in own if check.failure}
        charged |= {FailureKind.TOO_SLOW for check in own if check.status is Status.TIMEOUT}
        # A test may judge a result by a number worked out from it, so that a wrong order is charged as a wrong value.
        only = set(filter(None, in_lost_checks))
        if only <= _REARRANGED - {kind for _, kind in tolerated} and FailureKind.VALUE in charged:
            charged |= only
        lost = {kind for kind in in_lost_checks if kind and (kind in charged or kind not in _ONLY_IF_CHARGED)}
        allowed = set(FailureKind) if lost or not in_lost_checks else set()
        allowed -= {kind for _, kind in tolerated if kind in _GROSS - charged} | _ONLY_IF_CHARGED
        allowed |= charged & _ONLY_IF_CHARGED
        lenient = [trial for trial, kind in tolerated if kind not in _GROSS and kind is not FailureKind.CLOSE]
        # If another check wants one particular result, then one that let a plainly different result pass is just weak.
        is_exact = any(check.example and check.example.has_one_answer for check in own)
        weak = self._blind | {trial.check for trial in lenient if is_exact and trial.is_stable}
        other_answers = [trial for trial in lenient if trial.check not in weak]
        table = self._table(replay.subject)
        # Another result on an input without ties shows that the function has many right answers.
        disputes = [trial.is_disputed for trial in table if trial.check and trial.is_stable]
        many = any(trial.is_stable for trial in other_answers) or 4 * sum(disputes) > len(disputes)
        only_stable = other_answers or any(trial.check and trial.is_disputed for trial in table)
        trials = [
            replace(trial, is_disputed=True) if many or (only_stable and not trial.is_stable) else trial
            for trial in sorted(table, key=lambda trial: not trial.is_stable)
            if not trial.check
        ]
        sure = frozenset(allowed & _GROSS)
        return replace(replay, trials=trials, kinds=frozenset(allowed), sure_kinds=sure, typical_kinds=_typical(lost))


def _typical(lost: set[FailureKind]) -> frozenset[FailureKind]:
    """A wrong value on a large input may be any kind of wrong value on a small one."""
    values = frozenset(FailureKind) - _GROSS
    return frozenset(lost) if lost and lost <= _GROSS else values
