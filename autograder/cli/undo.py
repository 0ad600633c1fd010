from typing import Any

import click

from autograder.cli._grades import reason_option, say, show_moves, who_option


@click.command()
@click.argument("name")
@reason_option
@who_option
def command(**options: Any) -> None:
    """Return to the run of `grade` before the last. Marks and overrides stay."""
    from autograder.gradebook.editing.decisions import undo

    undone = undo(**options)
    state = f"as after run {undone.back_to.id}" if undone.back_to else "ungraded"
    say(f"Run {undone.run.id} is undone, and {options['name']} is {state}. Scores that moved: {len(undone.moves)}")
    show_moves(undone.moves)
