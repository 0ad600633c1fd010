"""The command `autograder override`: its options, and what it prints."""

from typing import Any

import click

from autograder.cli._grades import required_reason, show_outcome, typed_points, who_option


@click.command()
@click.argument("name")
@click.argument("student")
@click.argument("points", required=False, type=typed_points)
@click.option("-q", "--question", default="", help="The question to change. Without it, POINTS are the final points.")
@click.option("--comment", help='For the student to read. "" removes it.')
@click.option("--penalty", type=typed_points, metavar="POINTS", help="In place of the late penalty; 0 waives it.")
@click.option("--attempt", type=click.IntRange(min=1), help="Make this attempt count, as `history` numbers them.")
@click.option("--above-max", is_flag=True, help="Allow extra credit.")
@click.option("--clear", is_flag=True, help="Withdraw the question's override, or those of the whole assignment.")
@required_reason
@who_option
def command(**options: Any) -> None:
    """Set a student's points by hand. Regrading keeps them."""
    from autograder.gradebook.editing.decisions import override

    if not options["clear"] and all(options[key] is None for key in ("points", "comment", "penalty", "attempt")):
        raise click.UsageError("Give POINTS, --penalty, --attempt, --comment or --clear.")
    show_outcome(override(**options))
