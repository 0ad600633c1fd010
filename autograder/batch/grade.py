"""Grading a class."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from autograder.batch.cross_check import cross_check_class
from autograder.batch.dry_run import scratch_copy
from autograder.batch.graders import grader_for
from autograder.batch.renames import follow_rename
from autograder.batch.review import verdicts_that_differ
from autograder.batch.sources import Intake, take_in
from autograder.batch.summary import Summary
from autograder.batch.waiting import OpenRun, Progress, ReadyResults, grade_waiting
from autograder.course import load_assignment, register, submissions_folder
from autograder.errors import AutograderError, Message, WrongCall, joined
from autograder.gradebook import plans
from autograder.gradebook.book import Gradebook
from autograder.gradebook.editing.nbgrader_import import follow_late_rule
from autograder.gradebook.grades.summaries import ScoreChange
from autograder.gradebook.store.journal import JournalEntry, PlanKind
from autograder.gradebook.store.location import gradebook_path
from autograder.gradebook.times import parse_zone
from autograder.grading.base_grader import BaseGrader
from autograder.lms.export.sending import to_confirm, unconfirmed

_NAME_THEM = Message(
    "",
    "Name the folder or the LMS zip that holds them: `autograder grade NAME SUBMISSIONS`.",
    browser="Choose the LMS zip that holds them.",
)


def grade(
    name: str,
    submissions: str | Path | None = None,
    *,
    course: str | Path = ".",
    jobs: int | None = None,
    students: str | Collection[str] | None = None,
    fresh: bool = False,
    dry_run: bool = False,
    stored: bool = False,
    allow_unsealed: bool = False,
    sandbox: bool = True,
    timezone: str = "",
    progress: Progress | None = None,
    who: str = "",
    reason: str = "",
    cluster: str | None = None,
    started: Callable[[BaseGrader], object] | None = None,
    cross_check: bool = False,
    cross_check_progress: Progress | None = None,
    confirm: plans.Confirm | None = None,
    plan_only: bool = False,
    force: bool = False,
) -> Summary:
    """Take in a folder or an LMS zip, by default the course's `submitted/`, and grade whatever has changed.

    `stored` takes in nothing, `fresh` reuses no result, and `dry_run` stores nothing. `timezone` is that of the
    times in a zip, by default the deadline's. `progress(done, total)` is called as submissions finish.
    `cluster` is the address of a Dask scheduler to grade on. `started` is given the grader, which any thread may close.
    `cross_check` afterwards runs the checks beside each student's code, and notes where the verdicts differ.
    `force` takes in submissions even if they seem to be another assignment's.

    With `confirm`, no earlier score moves until it has been shown the plan and agreed. With `plan_only` none moves at
    all: the summary's `plan` can be given to `gradebook.plans.apply` later, while the submissions are still there.
    """
    course, zone = Path(course), parse_zone(timezone).key if timezone else ""
    assignment = load_assignment(course, name if dry_run else register(course, name))
    name = assignment.name
    source = _source(course, submissions, stored)
    secrets = [source.resolve()] if source else []
    options = {"sandbox": sandbox, "allow_unsealed": allow_unsealed}
    with closing(grader_for(assignment, course, jobs=jobs, secrets=secrets, cluster=cluster, **options)) as grader:
        if started:
            started(grader)
        if fresh or not grader.time_limits:
            grader.start()  # it warms up while the submissions are stored
        asked = [students] if isinstance(students, str) else students
        job = _Job(grader, course, source, submissions is not None, asked, zone, fresh, progress, who, reason, force)
        with scratch_copy(course) if dry_run else Gradebook(course, create=True) as book:
            renamed = follow_rename(book, course, assignment, job.try_reading, who=who)
            if plan_only or (confirm and not dry_run and book.scheme(name).is_graded):
                summary = job.plan(book)
                plan = summary.plan
                if not plan_only and confirm and plan and (not plan.needs_consent or confirm(plan)):
                    summary = apply_grading(book, summary)
            else:
                summary = job.run(book)
            summary.notes += [*assignment.remarks, *renamed.notes]
            summary.problems += renamed.problems
            if cross_check and not summary.plan:
                summary.problems += cross_check_class(book, grader, summary.grades, cross_check_progress)
                summary.differences = verdicts_that_differ(book, name, summary.grades)
            if dry_run:
                summary.gradebook = summary.change = None
            return summary


def apply_grading(book: Gradebook, planned: Summary) -> Summary:
    """Store, in one transaction, what `grade(plan_only=True)` showed. It runs nobody's code."""
    if planned.plan is None:
        raise WrongCall("This summary holds no plan. Ask `grade` for one with plan_only=True.")
    plan = plans.apply(book, planned.plan.action, planned.plan.token)
    summary: Summary = plan.outcome
    summary.moves, summary.change = plan.moves, plan.id
    return summary


@dataclass
class _Job:
    """What one call of `grade` was asked to do."""

    grader: BaseGrader
    course: Path
    source: Path | None  # None stands for what the gradebook already holds
    is_source_named: bool
    students: Collection[str] | None
    timezone: str
    fresh: bool
    progress: Progress | None
    who: str
    why: str
    force: bool

    @property
    def name(self) -> str:
        return self.grader.assignment.name

    @property
    def title(self) -> str:
        return f"graded {self.source.name if self.source else 'the stored work'}".encode(errors="replace").decode()

    def run(self, book: Gradebook, ready: ReadyResults | None = None) -> Summary:
        """Store the submissions in one transaction, then each result as it comes, so that a killed run can go on."""
        before = plans.grades_at_stake(book, self.name)
        entry = JournalEntry(PlanKind.GRADE, self.name, self.title, self.who, self.why)
        with book.journal.recording(entry):
            run = OpenRun(book, self.grader, who=self.who, why=self.why)
            intake, problems = self._read(book, run)
        graded = grade_waiting(
            book, self.grader, intake.students, fresh=self.fresh, progress=self.progress, run=run, ready=ready
        )
        if run.id:
            book.journal.add_run(entry, run.id)
        moves = plans.moves_between(before, plans.grades_at_stake(book, self.name))
        summary = self._summary(book, intake, problems, graded, moves)
        summary.change = entry.id
        return summary

    def plan(self, book: Gradebook) -> Summary:
        """Grade on a copy, and keep the results ready for the action that makes them count."""
        ready = ReadyResults(book, self.name, self.grader.tests)
        with scratch_copy(self.course) as copy:
            self.run(copy, ready)

        def perform(book: Gradebook) -> Summary:
            run = OpenRun(book, self.grader, who=self.who, why=self.why)
            intake, problems = self._read(book, run)
            return self._summary(book, intake, problems, ready.assign(book, intake.students, run, fresh=self.fresh), [])

        plan = plans.preview(book, plans.Action(PlanKind.GRADE, self.name, self.title, perform, self.who, self.why))
        summary = plan.outcome
        summary.moves, summary.plan, summary.gradebook = plan.moves, plan, None
        return summary

    def try_reading(self, book: Gradebook) -> None:
        """Take in the submissions, for a caller that will look at them and roll back."""
        take_in(book, self.grader.assignment, self.source, None, self.timezone, OpenRun(book, self.grader), force=True)

    def _read(self, book: Gradebook, run: OpenRun) -> tuple[Intake, list[str]]:
        """Store the rubrics and the new submissions. Returns what was found, and what needs the instructor."""
        assignment, name = self.grader.assignment, self.name
        if self.source is None and not book.attempts.exist(name):
            raise AutograderError(joined(f"The gradebook holds no submissions to {name}.", _NAME_THEM))
        with book.edit(name, [], who=self.who, why="read from solutions/") as edit:
            edit.read_rubrics(assignment.questions)
        problems = follow_late_rule(book, self.course, name)
        intake = take_in(book, assignment, self.source, self.students, self.timezone, run, self.force)
        if intake.is_empty and (self.is_source_named or not book.attempts.exist(name)):
            problems.append(joined(f"{self.source} holds no submissions to {name}.", _NAME_THEM))
        return intake, problems

    def _summary(
        self, book: Gradebook, intake: Intake, problems: list[str], graded: int, moves: list[ScoreChange]
    ) -> Summary:
        everyone, listed, notes = book.grades(self.name), book.students.on_roster(), list(intake.notes)
        grades = everyone if intake.students is None else book.grades(self.name, intake.students)
        if listed and (strangers := [s for s, grade in grades.items() if grade.attempt and s not in listed]):
            notes.append(f"Graded, but not on the roster: {', '.join(strangers)}.")
        if stale := [s for s, grade in everyone.items() if grade.stale and grade.problem and s not in grades]:
            notes.append(
                f"The tests have changed, so the other students ({len(stale)}) have no points until you run "
                f"`autograder grade {self.name}` for the class."
            )
        if overtaken := unconfirmed(grades.values()):
            notes.append(to_confirm(self.name, overtaken, "No grade goes to an LMS"))
        outline, path = book.outline(self.name), book.database.path
        return Summary(outline, grades, graded, moves, intake.unmatched, problems, notes, path)


def _source(course: Path, submissions: str | Path | None, stored: bool) -> Path | None:
    """The folder or zip to take in, or None to grade what the gradebook already holds."""
    if submissions is not None:
        if stored:
            raise WrongCall(f"--stored grades only what the gradebook holds. Leave out either it or {submissions}.")
        if not Path(submissions).exists():
            raise WrongCall(f"{submissions} does not exist. {_NAME_THEM}")
        if Path(submissions).samefile(course):
            raise WrongCall(f"{Path(submissions).resolve()} is the course, not its submissions. {_NAME_THEM}")
        return Path(submissions)
    if not stored and (folder := submissions_folder(course)).is_dir():
        return folder
    if not gradebook_path(course).exists():
        where = gradebook_path(course) if stored else folder
        raise AutograderError(f"There are no submissions: {where} does not exist. {_NAME_THEM}")
    return None
