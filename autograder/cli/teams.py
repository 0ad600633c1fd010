"""The command `autograder teams`: its options, and what it prints."""

from pathlib import Path
from typing import Any

import click

from autograder.cli._grades import plan_options, reason_option, say, show_plan, who_option


@click.command()
@click.argument("name")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--team", "named", metavar="TEAM=ID,ID", multiple=True, help="Set one team's members. Can be repeated.")
@click.option("--like", metavar="NAME", help="Copy the teams of another assignment.")
@click.option("--clear", is_flag=True, help="Dissolve the teams.")
@plan_options
@reason_option
@who_option
def command(named: tuple[str, ...], **options: Any) -> None:
    """Show or set an assignment's teams, in which one attempt and one mark serve every member.

    FILE is a table with the columns student and team.
    """
    from autograder.batch.teams import teams

    parts = [text.partition("=") for text in named]
    if not all(team.strip() and sign for team, sign, _ in parts):
        raise click.BadParameter("Write it as TEAM=ID,ID, such as red=ada,bob.", param_hint="--team")
    members = {team: [id.strip() for id in ids.split(",") if id.strip()] for team, _, ids in parts}
    outcome = teams(members=members, **options)
    for team in outcome.teams:
        say(f"{team.name}: {', '.join(team.members)}")
    if not outcome.teams:
        say(f"{options['name']} has no teams.")
    show_plan(outcome.plan, options["dry_run"])
