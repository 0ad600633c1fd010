"""The command `autograder deadline`: its options, and what it prints."""

from typing import Any

import click

from autograder.cli._grades import plan_options, reason_option, say, show_plan, who_option


@click.command()
@click.argument("name")
@click.option("--due", metavar="TIME", help='Such as "2026-10-05 23:59", or none. A date alone means its end.')
@click.option("--timezone", metavar="ZONE", help="Such as America/New_York. Default: the one last set in this course.")
@click.option("--grace", metavar="LENGTH", help="Such as 15m: work this late is still on time.")
@click.option("--penalty", metavar="PERCENT", help="Of the maximum, for each day or hour begun.")
@click.option("--per", type=click.Choice(["day", "hour"]), help="Default: day.")
@click.option("--cap", metavar="PERCENT", help="The most that lateness can cost. Default: 100.")
@click.option("--cutoff", metavar="LENGTH", help="Work later than this does not count, such as 3d; or none.")
@click.option("--attempts", metavar="N", help="How many attempts count; or none.")
@click.option("--count", type=click.Choice(["latest", "best"]), help="Which attempt counts. Default: latest.")
@click.option("--slip-days", metavar="N", help="The most slip days that one student can spend on it; or none.")
@plan_options
@reason_option
@who_option
def command(**options: Any) -> None:
    """Show or change an assignment's deadline, late penalty and attempts. Grades follow at once."""
    from autograder.gradebook.editing.decisions import deadline

    outcome = deadline(**options)
    say(f"{options['name']}: {outcome.policy.describe()}.")
    show_plan(outcome.plan, options["dry_run"])
