"""One student's grade, explained in full."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from fractions import Fraction
from pathlib import Path

from msgspec import Struct

from autograder.files import write_files
from autograder.gradebook.book import Gradebook, open_for
from autograder.gradebook.grades.final import Scheme
from autograder.gradebook.model import Attempt, Change, ChangeKind, Grade, Points, Run, Student
from autograder.gradebook.policy import Policy
from autograder.gradebook.times import format_duration, format_time
from autograder.results import Result, exact, format_points


class Event(Struct, frozen=True):
    at: datetime
    who: str
    what: str
    why: str = ""


class History(Struct, frozen=True):
    """Without a student, the assignment's own: its runs, and the changes for the whole class."""

    policy: Policy
    events: list[Event]  # oldest first
    student: Student | None = None
    grade: Grade | None = None
    result: Result | None = None  # of the attempt that counts, hidden checks included


def history(
    name: str, student: str | None = None, *, files: str | Path | None = None, course: str | Path = "."
) -> History:
    """With `files`, each of the student's attempts is also written to `files/attempt-N/`, as it was handed in."""
    with open_for(course, name) as book:
        found = None if student is None else book.students.find(student)
        if files and found:
            for number, attempt in enumerate(book.records(name, [found])[found].attempts, 1):
                write_files(Path(files, f"attempt-{number}"), book.attempts.submission(attempt.digest).files)
        return read_history(book, name, found)


def read_history(book: Gradebook, name: str, student: str | None = None) -> History:
    with book.database.read():
        scheme, policy, runs = book.scheme(name), book.policy(name, student), book.runs.all(name)
        if student is None:
            events = [Event(run.at, run.who, _run_label(run), run.why) for run in runs]
            events += [Event(c.at, c.who, _describe(c, scheme, {}), c.why) for c in book.changes.log(name, ())]
            return History(policy, sorted(events, key=lambda event: event.at))
        grade, terms = book.grade(name, student), book.terms(name, student)
        attempts = terms.attempts
        labels = {attempt.id: f"attempt {number}" for number, attempt in enumerate(attempts, 1)}
        changes = (
            book.records(name, [student])[student].log + book.changes.log(name, ()) + book.changes.log("", [student])
        )
        with_items = {c.question for c in changes if c.kind is ChangeKind.MARK and c.value and c.value.items}
        changes = [c for c in changes if c.kind is not ChangeKind.RUBRIC or c.question in with_items]
        events = [Event(c.at, c.who, _describe(c, scheme, labels), c.why) for c in changes]
        refused, by_id = terms.discounted, {run.id: run for run in runs}
        for attempt in [*attempts, *book.attempts.set_aside(name, student)]:
            label = labels.get(attempt.id, "work since set aside")
            counts = grade.attempt is not None and attempt.id == grade.attempt.id
            verdict = "it counts" if counts else refused.get(attempt.id, "")
            events.append(
                Event(attempt.received_at, attempt.student, "; ".join(_facts(attempt, label, policy, verdict)))
            )
            for run_id, scores in book.runs.scores_over_time(attempt.id):
                run = by_id[run_id]
                points = [exact(row[2]) for row in scores.questions if row[2] is not None]
                each = ", ".join(
                    f"{q} {status if p is None else format_points(exact(p))}" for q, status, p, _ in scores.questions
                )
                outcome = f"{format_points(sum(points, Fraction()))} ({each})" if points else scores.problem or each
                events.append(
                    Event(
                        max(run.at, attempt.received_at), run.who, f"{_run_label(run)} gave {label}: {outcome}", run.why
                    )
                )
        result = book.runs.result(grade.attempt.result) if grade.attempt and grade.attempt.result else None
        return History(policy, sorted(events, key=lambda event: event.at), book.students.get(student), grade, result)


def _run_label(run: Run) -> str:
    state = ", undone" if run.undone else "" if run.finished else ", unfinished"
    options = "".join(f", {option}" for option in run.tests.split("+")[1:])
    return f"run {run.id} (tests {run.tests[:8]}{options}{state})"


def _facts(attempt: Attempt, label: str, policy: Policy, verdict: str) -> Iterator[str]:
    when = format_time(attempt.submitted_at, policy.timezone) if attempt.submitted_at else "at an unknown time"
    yield f"{label}, handed in {when}"
    if late := policy.lateness(attempt.submitted_at):
        yield f"{format_duration(late)} late"
    elif attempt.late and not attempt.submitted_at:
        yield "late, says the LMS"
    if attempt.group:
        yield f"with {attempt.group}"
    yield f"hash {attempt.digest[:12]}" + (f" from {attempt.source}" if attempt.source else "")
    if verdict:
        yield verdict


def _describe(change: Change, scheme: Scheme, labels: dict[int, str]) -> str:
    value = change.value
    subject = f"{change.kind} for {change.question}" if change.question else str(change.kind)
    if value is None:
        return f"{subject} withdrawn"
    match change.kind:
        case ChangeKind.MARK | ChangeKind.OVERRIDE:
            return f"{subject}: {_points(value, change.question, scheme)}"
        case ChangeKind.PENALTY:
            return f"late penalty set to {format_points(value)}"
        case ChangeKind.CHOICE:
            return f"{labels.get(value, 'work since set aside')} chosen to count"
        case ChangeKind.EXTENSION:
            return f"extension {value.describe(scheme.policy.timezone)}"
        case ChangeKind.EXCUSAL:
            return "excused"
        case ChangeKind.POLICY:
            return f"policy: {value.describe()}"
        case ChangeKind.RUBRIC:
            return f"{subject}: " + "; ".join(f"{item.text} ({format_points(item.points)})" for item in value)
        case ChangeKind.UNDO:
            return f"run {value} undone"
        case ChangeKind.WITHDRAWAL:
            return "an attempt was set aside"
        case ChangeKind.MERGE:
            return f"took over the records of {value}"
        case ChangeKind.LMS_DUE:
            return f"{subject}: {format_time(value, scheme.policy.timezone)}"
        case ChangeKind.SETTLEMENT:
            return "the score stands despite: " + "; ".join(dict.fromkeys(hold.cause for hold in value[-1].holds))
        case ChangeKind.REVEAL:
            return f"{subject}: {'every question' if value is True else ', '.join(value)}"
        case ChangeKind.RENAME:
            return f"renamed from {value}"
    return f"{subject}: {value}"


def _points(given: Points, question: str, scheme: Scheme) -> str:
    items = [scheme.rubrics[question][item] for item in given.items]
    parts = [f"{item.text} ({format_points(item.points)})" for item in items]
    if given.points or not parts:
        parts.append(format_points(given.points))
    return " + ".join(parts) + (f" out of {format_points(given.out_of)}" if given.out_of is not None else "")
