"""Grading a class."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.batch.engine import Engine
from autograder.course import load_assignment, submissions_folder
from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.store.location import gradebook_path
from autograder.gradebook.times import parse_zone

if TYPE_CHECKING:
    from autograder.batch.summary import Summary
    from autograder.batch.waiting import Progress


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
    started: Callable[[Engine], object] | None = None,
) -> Summary:
    """Take in a folder or an LMS zip, by default the course's `submitted/`, and grade whatever has changed.

    `stored` takes in nothing, `fresh` reuses no result, and `dry_run` stores nothing. `timezone` is that of the
    times in a zip, by default the deadline's. `progress(done, total)` is called as submissions finish.
    `cluster` is the address of a Dask scheduler to grade on. `started` is given the engine, which any thread may stop.
    """
    course, zone = Path(course), parse_zone(timezone).key if timezone else ""
    assignment = load_assignment(course, name)
    source = _source(course, submissions, stored)
    secrets = [source.resolve()] if source else []
    options = {"sandbox": sandbox, "allow_unsealed": allow_unsealed}
    with Engine(assignment, course, jobs=jobs, secrets=secrets, cluster=cluster, **options) as engine:
        if started:
            started(engine)
        if fresh or engine.known_outline is None:
            engine.start()  # it warms up while SQLAlchemy loads and the submissions are stored

        from autograder.batch.sources import known_among, take_in
        from autograder.batch.summary import Summary
        from autograder.batch.waiting import OpenRun, grade_waiting
        from autograder.gradebook.book import Gradebook
        from autograder.gradebook.editing.dry_run import rehearsal
        from autograder.gradebook.editing.nbgrader_import import follow_late_rule
        from autograder.gradebook.grades.score_changes import moves
        from autograder.gradebook.grades.summaries import summaries

        with rehearsal(course, name) if dry_run else Gradebook(course, create=True) as book:
            asked = [students] if isinstance(students, str) else students
            before = summaries(book.grades(name, None if asked is None else known_among(book, asked)))
            if source is None and not book.attempts.exist(name):
                raise AutograderError(f"The gradebook holds no submissions to {name}. {_NAME_THEM}")
            with book.edit(name, [], who=who, why="read from solutions/") as edit:
                edit.read_rubrics(assignment.questions)
            problems = follow_late_rule(book, course, name)
            run = OpenRun(book, engine, who=who, why=reason)
            intake = take_in(book, assignment, source, asked, zone, run)
            if intake.is_empty and (submissions is not None or not book.attempts.exist(name)):
                problems.append(f"{source} holds no submissions to {name}. {_NAME_THEM}")
            graded = grade_waiting(book, engine, intake.students, fresh=fresh, progress=progress, run=run)
            grades = book.grades(name, intake.students)
            after, listed = summaries(grades, before), book.students.on_roster()
            if listed and (strangers := [s for s, brief in after.items() if brief.attempt and s not in listed]):
                intake.notes.append(f"Graded, but not on the roster: {', '.join(strangers)}.")
            changed, path = moves(before, after), None if dry_run else book.database.path
            outline = book.outline(name)
            return Summary(outline, grades, after, graded, changed, intake.unmatched, problems, intake.notes, path)


_NAME_THEM = "Name the folder or the LMS zip that holds them: `autograder grade NAME SUBMISSIONS`."


def _source(course: Path, submissions: str | Path | None, stored: bool) -> Path | None:
    """None stands for what the gradebook already holds."""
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
