"""The command `autograder import`: its options, and what it prints."""

from pathlib import Path

import click

from autograder.cli._grades import say, who_option


@click.command(name="import")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@who_option
def command(file: Path | None, who: str) -> None:
    """Bring in students, due dates, extensions, marks and comments from nbgrader's gradebook.db."""
    from autograder.gradebook.editing.nbgrader_import import import_

    imported = import_(file, who=who)
    say(imported.describe())
    for entry in imported.kept:
        say(f"Kept as it was changed here: {entry}")
    for note in imported.notes:
        say(note)
