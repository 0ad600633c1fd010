"""What the commands that show or change grades share."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from autograder.gradebook.editing.decisions import GradeEdit
    from autograder.gradebook.grades.score_changes import ScoreChange
    from autograder.gradebook.model import Grade

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")

who_option = click.option("--who", default="", help="Whose change this is. Default: $AUTOGRADER_USER, or your login.")
reason_option = click.option("--reason", default="", help="Why, for the history.")
required_reason = click.option("--reason", required=True, help="Why, for the history. Students do not see it.")
new_student_option = click.option(
    "--new-student", is_flag=True, help="Add STUDENT to the gradebook if they are not in it."
)


def say(text: str = "", *, bold: bool = False, colour: str | None = None) -> None:
    """One line. Students choose some of this text, so it must not steer the terminal."""
    click.secho(text.translate(_CONTROLS).encode(errors="replace").decode().rstrip(), bold=bold or None, fg=colour)


def typed_points(text: str) -> Fraction | None:
    """The `type` of an option that takes points."""
    from autograder.gradebook.numbers import parse_points

    return parse_points(text)


def brief(points: Fraction | None) -> str:
    from autograder.results import format_points

    return "none" if points is None else format_points(round(points, 2))


def standing(grade: Grade) -> str:
    return str(grade.status) if grade.points is None else f"{brief(grade.points)} of {brief(grade.max_points)}"


def show_outcome(outcome: GradeEdit) -> None:
    before, after = standing(outcome.before), standing(outcome.after)
    grade = outcome.after
    say(f"{grade.student}, {grade.assignment}: {after}" + (f" (was {before})" if before != after else ""))
    earlier = {question.name: question.points for question in outcome.before.questions}
    for question in grade.questions:
        if question.points != earlier[question.name] and "excused" not in (before, after):
            points = f"{brief(question.points)} of {brief(question.max_points)}"
            say(f"  {question.name}: {points} (was {brief(earlier[question.name])})")
    if grade.override and grade.override == outcome.before.override:
        say("  Their final points are overridden, which outranks every other record.")
    if not outcome.changed:
        say("That was so already; nothing was recorded.")


def show_moves(moves: Sequence[ScoreChange], limit: int | None = None) -> None:
    width = max((len(move.student) for move in moves[:limit]), default=0)
    for move in moves[:limit]:
        size = "" if move.before is None or move.after is None else f" ({float(move.after - move.before):+.4g})"
        causes = ", ".join(f"{name} {brief(old)} -> {brief(new)}" for name, (old, new) in move.questions.items())
        causes, ends = causes if size else "", [brief(move.before), brief(move.after)]
        for end, status in enumerate(move.standings):
            if status in ("held", "grader_error"):  # a part of the score would read as points lost
                ends[end], size = str(status), ""
        say(f"  {move.student:{width}}  {' -> '.join(ends)}{size}  {causes}")
    if limit is not None and moves[limit:]:
        say(f"  and {len(moves) - limit} more")
