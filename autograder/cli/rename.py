"""The command `autograder rename`: its options, and what it prints."""

from typing import Any

import click

from autograder.cli._grades import reason_option, say, who_option


@click.command()
@click.argument("old")
@click.argument("new")
@reason_option
@who_option
def command(**options: Any) -> None:
    """Move the attempts, marks and deadline of an assignment whose folders you have renamed."""
    from autograder.gradebook.editing.renaming import rename

    rename(**options)
    say(f"The records of {options['old']} are now those of {options['new']}.")
