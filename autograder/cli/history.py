"""The command `autograder history`: its options, and what it prints."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.cli._grades import say, standing

if TYPE_CHECKING:
    from autograder.gradebook.model import Grade, QuestionGrade
    from autograder.results import Result


@click.command()
@click.argument("name")
@click.argument("student", required=False)
@click.option(
    "--files", type=click.Path(file_okay=False, path_type=Path), help="Also write their attempts to this folder."
)
def command(name: str, student: str | None, files: Path | None) -> None:
    """Explain one student's grade in full, hidden checks included. Without STUDENT, list the runs."""
    from autograder.gradebook.history import history
    from autograder.gradebook.times import format_time

    if files and not student:
        raise click.UsageError("--files needs a STUDENT.")
    found = history(name, student, files=files)
    if found.student and found.grade:
        label = f"{found.student.id} ({found.student.name})" if found.student.name else found.student.id
        say(f"{label}, {name}: {standing(found.grade)}", bold=True)
        _explain(found.grade, found.result)
        say()
    say(f"Policy: {found.policy.describe()}.")
    for event in found.events:
        reason = f" [{event.why}]" if event.why else ""
        say(f"{format_time(event.at, found.policy.timezone)}  {event.who}: {event.what}{reason}")


def _explain(grade: Grade, result: Result | None) -> None:
    from autograder.gradebook.times import format_duration
    from autograder.results import format_points

    checks = {question.name: question.checks for question in result.questions} if result else {}
    width = max((len(question.name) for question in grade.questions), default=0)
    for question in grade.questions:
        points = f"{format_points(question.points) or '-'} of {format_points(question.max_points)}"
        say(f"  {question.name:{width}}  {points:14} {_basis(question)}")
        for check in checks.get(question.name, []):
            if check.status not in ("passed", "unanswered"):
                say(f"      {check.id}: {check.status}. {check.message[:300]}")
        if question.comment:
            say(f"      comment: {question.comment}")
    lines = {
        "Sum": format_points(grade.raw_points),
        "Late": format_duration(grade.late) if grade.late else "unknown, since there is no time" * grade.time_unknown,
        "Slip days": "" if grade.slip_days_left is None else f"{grade.slip_days} spent, {grade.slip_days_left} left",
        "Team": f"{grade.team.name} ({', '.join(grade.team.members)})" if grade.team else "",
        "Penalty": format_points((grade.penalty_due if grade.points is None else grade.penalty) or None),
        "Overridden to": f"{format_points(grade.points)} by {grade.override.who}" if grade.override else "",
        "Comment": grade.comment,
        "Why no points": grade.problem,
    }
    for title, text in lines.items():
        if text:
            say(f"  {title}: {text}")
    for title, texts in (
        ("To look at", grade.flags),
        ("Repair", result and result.repairs),
        ("Incident", result and result.incidents),
    ):
        for text in texts or ():
            say(f"  {title}: {text}")


def _basis(question: QuestionGrade) -> str:
    from autograder.results import format_points

    if question.override:
        tests = "" if question.machine_points is None else f"; the tests gave {format_points(question.machine_points)}"
        return f"overridden by {question.override.who}{tests}"
    is_marked = question.mark and question.status in ("passed", "failed")
    return f"marked by {question.mark.who}" if question.mark and is_marked else str(question.status)
