"""What `roster`, `export` and `canvas` show alike."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from autograder.cli._grades import show_plan

if TYPE_CHECKING:
    from autograder.gradebook.revealing import Reveal
    from autograder.lms.roster.importing import Roster
    from autograder.reports.feedback_pages import FeedbackPages

Command = TypeVar("Command", bound=Callable[..., Any])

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


def reveal_options(command: Command) -> Command:
    """The options of each command that makes feedback pages. `reveal_choice` reads them."""
    one = click.option(
        "--reveal-question",
        "reveal_questions",
        metavar="QUESTION",
        multiple=True,
        help="Reveal only this question. May be repeated.",
    )
    every = click.option(
        "--reveal/--no-reveal",
        default=None,
        help="Show each failed hidden check's input, expected and actual value, and traceback, once nobody can still "
        "hand in. By default, what was chosen in the web app.",
    )
    return every(one(command))


def reveal_choice(options: dict[str, Any], *, has_pages: bool = True) -> Reveal | None:
    """Take the `reveal_options` out of a command's options."""
    reveal, questions = options.pop("reveal"), options.pop("reveal_questions")
    if reveal is False and questions:
        raise click.UsageError("Give --no-reveal or --reveal-question, not both.")
    if (reveal or questions) and not has_pages:
        raise click.UsageError("Hidden cases are revealed on feedback pages, and this call makes none.")
    choice: Reveal | None = questions or reveal
    return choice


@contextmanager
def feedback_pages(name: str, reveal: Reveal | None) -> Iterator[FeedbackPages]:
    """Pages that leave this machine cannot be written again, so a `reveal` that must wait stops the command."""
    from autograder.reports.feedback_pages import FeedbackPages

    with FeedbackPages(name, reveal=reveal) as pages:
        if reveal and pages.withheld:
            raise click.ClickException(f"{pages.withheld} Run this again after that, or now with --no-reveal.")
        finish(filter(None, [pages.withheld]), ())
        yield pages
    say_why_not_run(pages.why_not_run)


def say_why_not_run(why: str) -> None:
    if why:
        click.echo(f"Some pages lack outputs or failing examples, since the code could not be run. {why}", err=True)


def finish(notes: Iterable[str], problems: Sequence[str]) -> None:
    for line in (*notes, *problems):
        click.echo(line, err=True)
    if problems:
        raise click.exceptions.Exit(1)
