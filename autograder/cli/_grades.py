"""What the commands that show or change grades share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from autograder.gradebook.editing.decisions import GradeEdit
    from autograder.gradebook.grades.summaries import ScoreChange
    from autograder.gradebook.model import Grade
    from autograder.gradebook.plans import Confirm, Plan

F = TypeVar("F", bound=Callable[..., Any])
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
    if grade.team and grade.questions != outcome.before.questions and "excused" not in (before, after):
        say(f"  The same goes for all of team {grade.team.name}: {', '.join(grade.team.members)}.")
    if grade.override and grade.override == outcome.before.override:
        say("  Their final points are overridden, which outranks every other record.")
    if not outcome.changed:
        say("That was so already; nothing was recorded.")


def show_moves(moves: Sequence[ScoreChange], limit: int | None = None, *, within: str = "") -> None:
    """A line for each. A move in another assignment than `within` names it."""
    labels = [move.student + f" in {move.assignment}" * (move.assignment != within) for move in moves[:limit]]
    width = max(map(len, labels), default=0)
    for label, move in zip(labels, moves, strict=False):
        size = "" if move.before is None or move.after is None else f" ({float(move.after - move.before):+.4g})"
        causes = [f"{name} {brief(old)} -> {brief(new)}" for name, (old, new) in move.questions.items() if size]
        ends = [brief(move.before), brief(move.after)]
        for end, status in enumerate(move.standings):
            if status in ("held", "grader_error", "excused"):  # a part of the score would read as points lost
                ends[end], size = str(status), ""
            elif status == "unmarked" and move.standings[1 - end] == "graded":
                ends[end], size = f"{ends[end]} and marks to come", ""
        if move.slip_days[0] != move.slip_days[1]:
            causes.append("slip days {} -> {}".format(*move.slip_days))
        say(f"  {label:{width}}  {' -> '.join(ends)}{size}  {', '.join(causes)}")
    if limit is not None and moves[limit:]:
        say(f"  and {len(moves) - limit} more")


def show_plan(plan: Plan[Any] | None, dry_run: bool, moves: Sequence[ScoreChange] | None = None) -> None:
    """What a plan did, and how to undo it; or what it would do. One that was turned down ends the command."""
    if plan is None:
        return
    if not (plan.is_applied or dry_run):
        raise click.ClickException("Nothing was changed.")
    _show_effects(plan, plan.moves if moves is None else moves)
    if plan.pages_removed:
        say(f"Feedback pages removed, since they are no longer right: {len(plan.pages_removed)}. Write them again.")
    if plan.id:
        say(f"`autograder undo --change {plan.id}` goes back" + (", but merges stay." if plan.merged else "."))
    elif dry_run:
        say("This was a dry run: nothing was stored.")


def _show_effects(plan: Plan[Any], moves: Sequence[ScoreChange]) -> None:
    if plan.merged:
        merges = ", ".join(f"{old} into {new}" for old, new in plan.merged.items())
        say(f"{'Merged' if plan.is_applied else 'Would be merged, which cannot be undone'}: {merges}")
    if moves or not plan.is_applied:
        say(f"Scores that {'moved' if plan.is_applied else 'would move'}: {len(moves)}")
        show_moves(moves, within=plan.action.assignment)
    if plan.left:
        say(f"{'No longer' if plan.is_applied else 'Would no longer be'} in the class: {', '.join(plan.left)}")


def _ask(plan: Plan[Any]) -> bool:
    with redirect_stdout(sys.stderr):
        say()
        _show_effects(plan, plan.moves)
    return click.confirm("Go ahead?", err=True)


def _confirmer(_context: click.Context, _option: click.Parameter, yes: bool) -> Confirm | None:
    """Only a person at a terminal is asked, so scripts run as they always did."""
    return None if yes or not (sys.stdin.isatty() and sys.stderr.isatty()) else _ask


def plan_options(command: F) -> F:
    """Gives the command the keywords `dry_run` and `confirm`, as `plans.carry_out` takes them."""
    yes = click.option("-y", "--yes", "confirm", is_flag=True, callback=_confirmer, help="Move scores without asking.")
    return click.option("--dry-run", is_flag=True, help="Show whose scores would move, and store nothing.")(
        yes(command)
    )
