"""The reference's run. It settles what each check may do, how long it may take, and whether it can be sealed."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from autograder.course.model import Assignment, Runner
from autograder.errors import AutograderError
from autograder.examiner.messages import (
    HIDDEN_NAMES,
    KEEPS_GRAPHS,
    SHARED_STATE,
    UNKNOWN_ENDING,
    Calibration,
    Check,
    CheckPolicy,
    Purpose,
)
from autograder.grading.runs import outcomes_of
from autograder.grading.supervisor import CELLS, RunLog
from autograder.results import CheckOutline, Outline, QuestionOutline, Status

MIN_SECONDS, MARGIN = 10, 20
REFERENCE_SECONDS = 600
_REQUESTS_PER_SECOND = 1000

# Runs the reference, or for a survey the blank. It takes the fields of a Job.
Run = Callable[..., list[RunLog]]


@dataclass
class ReferenceRun:
    calibration: Calibration = field(default_factory=Calibration)
    candidate_modules: list[str] = field(default_factory=list)
    cell_seconds: float = 0
    unsealable: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)


def _failing(runs: list[RunLog], checks: list[Check]) -> dict[str, str]:
    outcomes = outcomes_of(runs)
    return {
        check.id: outcomes[check.id].message or "it earns only part of the points"
        for check in checks
        if outcomes[check.id].status is not Status.PASSED
    }


def calibrate(run: Run, checks: list[Check], sealed: bool, runner: Runner) -> ReferenceRun:
    """Record the reference's run, with more leeway only for checks that fail without. Then grade it as a student."""
    survey = outcomes_of(run(Purpose.SURVEY)) if runner.tests_are_cells and sealed else {}
    blank = {check: outcome.survey for check, outcome in survey.items()}
    runs = run(Purpose.RECORD, blank=blank)
    failing = _failing(runs, checks)
    if failing:
        _refuse_missing_packages(runs, failing)
    beside = run(Purpose.RECORD, unsealed=True) if failing and sealed else runs
    # A check on a scale is sound if the reference earns the same part of it either way.
    shares = [{check: outcome.share for check, outcome in outcomes_of(each).items()} for each in (runs, beside)]
    on_a_scale = {check for check, share in shares[0].items() if share and share == shares[1].get(check)}
    checks = [check for check in checks if check.cell or check.id not in on_a_scale]
    failing = _failing(runs, checks)
    broken = {check: why for check, why in _failing(beside, checks).items() if check in failing}
    levels: dict[str, int] = {}
    for level in (KEEPS_GRAPHS, SHARED_STATE, HIDDEN_NAMES)[: 2 + runner.tests_are_cells]:
        if mendable := failing.keys() - broken.keys():
            trial = levels | dict.fromkeys(mendable, level)
            again = run(Purpose.RECORD, blank=blank, levels=trial)
            if _failing(again, checks).keys() < failing.keys():
                runs, failing, levels = again, _failing(again, checks), trial
    policies = {check: outcome.policy or CheckPolicy() for check, outcome in outcomes_of(runs).items()}
    outcomes_beside = outcomes_of(beside)
    for check in failing:
        policy, unsealed = policies[check], outcomes_beside[check].policy or CheckPolicy()
        policy.ending, policy.texts = unsealed.ending, unsealed.texts
        policy.seconds, policy.quiet = unsealed.seconds, unsealed.quiet
    summaries = [log.summary for log in runs if log.summary]
    calibration = Calibration(policies, frozenset().union(*(summary.code_files for summary in summaries)))
    unsealable = {
        check: f"The reference passes it only in one process with the test. {why}"
        for check, why in failing.items()
        if check not in broken
    }
    if sealed:
        unsealable |= _lost_as_a_student(run, [check for check in checks if check.id not in failing], calibration)
    candidate_modules = [name for summary in summaries for name in summary.candidate_modules]
    calibration.modules = [name for summary in summaries for name in summary.examiner_modules]
    calibration.modules += candidate_modules if unsealable else ()
    cell_seconds = sum(summary.cell_seconds for summary in summaries)
    return ReferenceRun(calibration, candidate_modules, cell_seconds, unsealable, broken)


def without_reference(assignment: Assignment, checks: list[Check]) -> ReferenceRun:
    """What stands for the reference's run in a student's own copy, so that test cells fail there as in grading."""
    endings = {check.id: assignment.endings.get(check.id, UNKNOWN_ENDING) for check in checks if check.cell}
    return ReferenceRun(Calibration({id: CheckPolicy(ending=ending, quiet=True) for id, ending in endings.items()}))


def _lost_as_a_student(run: Run, checks: list[Check], calibration: Calibration) -> dict[str, str]:
    """A check that the reference loses under its own permits would be lost by right answers too."""
    lost = _failing(run(Purpose.GRADE, wanted={check.id: () for check in checks}, calibration=calibration), checks)
    return {check: f"The reference loses it when it is graded as a student. {why}" for check, why in lost.items()}


def _refuse_missing_packages(runs: list[RunLog], failing: Mapping[str, str]) -> None:
    texts = [*failing.values(), *(text for log in runs for _, text in log.notices)]
    missing = {name for text in texts for name in re.findall(r"ModuleNotFoundError: No module named '([^']+)", text)}
    if missing := missing - {"google", "google.colab"}:
        raise AutograderError(
            f"The reference solution needs {', '.join(sorted(missing))}, which this Python lacks, so no one was "
            "graded. Install it beside autograder and run again."
        )


def _derived(seconds: float) -> float:
    return max(MIN_SECONDS, math.ceil(MARGIN * seconds))


def time_limits(
    assignment: Assignment, checks: list[Check], reference_run: ReferenceRun | None, stored: Mapping[str, float]
) -> dict[str, float]:
    """An instructor's own limit, else the stored one, else a wide margin over the reference. None is for its run."""
    own = {question.name: question.rules.time_limit for question in assignment.questions}
    general = assignment.settings.time_limit
    if reference_run is None:
        return dict.fromkeys([CELLS, *(check.id for check in checks)], max(REFERENCE_SECONDS, general or 0))
    limits = {CELLS: general or stored.get(CELLS) or _derived(reference_run.cell_seconds)}
    for check in checks:
        policy = reference_run.calibration.policies.get(check.id, CheckPolicy())
        if chosen := own[check.question] or general:  # for the code alone, so the bridge's time comes on top
            limits[check.id] = chosen + policy.requests // _REQUESTS_PER_SECOND
        else:
            limits[check.id] = stored.get(check.id) or _derived(policy.seconds)
    return limits


def outline(
    assignment: Assignment, checks: list[Check], reference_run: ReferenceRun, limits: dict[str, float]
) -> Outline:
    by_question: defaultdict[str, list[CheckOutline]] = defaultdict(list)
    for check in checks:
        policy = reference_run.calibration.policies.get(check.id, CheckPolicy())
        by_question[check.question].append(
            CheckOutline(
                id=check.id,
                description=check.description,
                points=check.points,
                time_limit=limits[check.id],
                reference_seconds=round(policy.seconds, 4),
                unsealable=reference_run.unsealable.get(check.id, ""),
                broken=reference_run.broken.get(check.id, ""),
                hidden_names=tuple(policy.hidden_names),
                ending=policy.ending,
            )
        )

    def questions() -> Iterator[QuestionOutline]:
        for question in assignment.questions:
            own = tuple(by_question[question.name])
            points = sum((check.points for check in own), Fraction()) if question.points is None else question.points
            yield QuestionOutline(question.name, points, question.manual, question.rules.bonus, own)

    return Outline(assignment.name, assignment.title, tuple(questions()), limits)
