"""The command `autograder excuse`: its options, and what it prints."""

from typing import Any

import click

from autograder.cli._grades import new_student_option, required_reason, show_outcome, who_option


@click.command()
@click.argument("name")
@click.argument("student")
@click.option("--clear", is_flag=True, help="Withdraw the excusal.")
@new_student_option
@required_reason
@who_option
def command(**options: Any) -> None:
    """Excuse a student from an assignment."""
    from autograder.gradebook.editing.decisions import excuse

    show_outcome(excuse(**options))
