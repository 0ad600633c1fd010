"""The command `autograder extend`: its options, and what it prints."""

from typing import Any

import click

from autograder.cli._grades import new_student_option, required_reason, say, show_outcome, who_option


@click.command()
@click.argument("name")
@click.argument("student")
@click.option("--by", metavar="LENGTH", help="Such as 2d or 36h. It moves with the class's deadline.")
@click.option("--until", metavar="TIME", help='Such as "2026-10-12 23:59", in the deadline\'s zone.')
@click.option("--attempts", type=click.IntRange(min=0), help="Attempts on top of the limit.")
@click.option("--clear", is_flag=True, help="Withdraw the extension.")
@new_student_option
@required_reason
@who_option
def command(**options: Any) -> None:
    """Give one student more time, or more attempts."""
    from autograder.gradebook.editing.decisions import extend

    if not options["clear"] and all(options[key] is None for key in ("by", "until", "attempts")):
        raise click.UsageError("Give --by, --until, --attempts or --clear.")
    outcome = extend(**options)
    show_outcome(outcome)
    say(f"Their terms: {outcome.policy.describe()}.")
    if outcome.warning:
        click.echo(outcome.warning, err=True)
    if outcome.policy.due is None and (options["by"] or options["until"]):
        say(f"The extension applies once there is a deadline: `autograder deadline {options['name']} --due TIME`.")
