"""What `roster`, `export` and `canvas` show alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from autograder.cli._grades import show_plan

if TYPE_CHECKING:
    from autograder.lms.roster.importing import Roster
    from autograder.reports.feedback_pages import FeedbackPages

scale_option = click.option(
    "--scale/--no-scale",
    default=None,
    help="Convert points to the LMS's maximum, or send them as they are. One is needed if the maxima differ.",
)
missing_option = click.option(
    "--missing-zero", is_flag=True, help="Give 0 to students who handed in nothing by their deadline."
)
replace_changed_option = click.option(
    "--replace-changed", is_flag=True, help="Also replace grades that someone gave or changed in the LMS."
)
replace_option = click.option(
    "--replace", is_flag=True, help="The list is the whole class: everyone whom it lacks has left."
)


def show_roster(roster: Roster, dry_run: bool = False) -> None:
    if roster.plan and not (roster.plan.is_applied or dry_run):
        raise click.ClickException("Nothing was changed.")
    click.echo(f"{roster.source or 'Class'}: {len(roster.students)} students")
    if 0 < len(roster.joined) < len(roster.students):
        click.echo(f"Joined: {', '.join(roster.joined)}")
    # Whoever joins or leaves gains or loses an empty grade in each assignment, which is no news.
    moves = [move for move in roster.plan.moves if (move.before, move.after) != (None, None)] if roster.plan else []
    show_plan(roster.plan, dry_run, moves)


@contextmanager
def feedback_pages(name: str) -> Iterator[FeedbackPages]:
    from autograder.reports.feedback_pages import FeedbackPages

    with FeedbackPages(name) as pages:
        yield pages
    say_why_not_run(pages.why_not_run)


def say_why_not_run(why: str) -> None:
    if why:
        click.echo(f"Notebooks without saved outputs are shown as code alone. {why}", err=True)


def finish(notes: Iterable[str], problems: Sequence[str]) -> None:
    for line in (*notes, *problems):
        click.echo(line, err=True)
    if problems:
        raise click.exceptions.Exit(1)
