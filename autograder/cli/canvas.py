"""The command `autograder canvas`: its options, and what it prints."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from autograder.cli._grades import plan_options, show_plan
from autograder.cli._lms import (
    feedback_pages,
    finish,
    missing_option,
    replace_changed_option,
    replace_option,
    reveal_choice,
    reveal_options,
    scale_option,
    show_roster,
)

if TYPE_CHECKING:
    from autograder.lms.export.pushing import Push

_url = click.option("--url", default="", help="Such as https://canvas.example.edu/courses/123. It is remembered.")
_assignment = click.option(
    "--assignment", metavar="TITLE", default="", help="Canvas's title or number, if not like NAME. It is remembered."
)


@click.group()
def command() -> None:
    """Work with Canvas directly, with an access token in CANVAS_TOKEN."""


@command.command()
@_url
@click.option("--add", is_flag=True, help="This Canvas course is part of the class: nobody whom it lacks has left.")
@replace_option
@plan_options
def roster(**options: Any) -> None:
    """Read the class."""
    from autograder.lms.canvas_api.course import canvas_roster

    outcome = canvas_roster(**options)
    show_roster(outcome, options["dry_run"])
    finish(outcome.notes, outcome.namesakes)


@command.command()
@click.argument("name")
@_url
@_assignment
def pull(name: str, url: str, assignment: str) -> None:
    """Read the class, and store each new attempt with its time, and each student's due date."""
    from autograder.lms.canvas_api.pull import canvas_pull

    outcome = canvas_pull(name, url=url, assignment=assignment)
    show_roster(outcome.roster)
    click.echo(f"{outcome.assignment}: {outcome.added} new attempts. Next: `autograder grade {name} --stored`")
    if outcome.missing:
        click.echo(f"No files from: {', '.join(outcome.missing)}")
    if outcome.plan:  # new work has no score until it is graded, so only changed due dates are worth listing
        show_plan(outcome.plan, False, [move for move in outcome.plan.moves if None not in (move.before, move.after)])
    finish(outcome.roster.notes + outcome.notes, outcome.roster.namesakes + outcome.problems)


@command.command()
@click.argument("name")
@_url
@_assignment
@scale_option
@missing_option
@replace_changed_option
@click.option("--feedback", is_flag=True, help="Also attach each student's feedback page to a comment.")
@reveal_options
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", is_flag=True, help="Send without asking.")
def push(name: str, feedback: bool, dry_run: bool, yes: bool, **options: Any) -> None:
    """Show which grades would change, ask, and send them. It is safe to repeat."""
    from autograder.lms.canvas_api.push import canvas_push

    shown: set[str] = set()
    reveal = reveal_choice(options, has_pages=feedback)

    def confirm(plan: Push) -> bool:
        for change in plan.changes:
            click.echo(f"{change.student}: {change.old or 'no grade'} -> {change.new}")
        counts = f"{len(plan.changes)} grades to change, {plan.unchanged} already right"
        click.echo(f"{plan.assignment}: {counts}" + f", {len(plan.feedback)} feedback pages to attach" * feedback)
        if not plan.is_empty:
            click.echo(plan.visibility)
        finish(plan.notes + plan.problems, ())
        shown.update(plan.notes, plan.problems)
        return not dry_run and (yes or plan.is_empty or click.confirm("Send to Canvas?", abort=True, err=True))

    with ExitStack() as stack:
        if feedback:
            options["pages"] = stack.enter_context(feedback_pages(name, reveal))
        outcome = canvas_push(name, confirm=confirm, **options)
    if outcome.sent:
        pages = f" and {len(outcome.attached)} of {len(outcome.feedback)} feedback pages" * feedback
        click.echo(f"Canvas took {len(outcome.applied)} of {len(outcome.changes)} grades{pages}.")
    finish([line for line in outcome.notes + outcome.problems if line not in shown], ())
    if outcome.problems:
        raise click.exceptions.Exit(1)
