"""The command `autograder backup`: its options, and what it prints."""

from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def command(file: Path) -> None:
    """Write a whole, consistent copy of the gradebook to FILE, even while it is in use."""
    from autograder.gradebook.editing.backing_up import backup

    click.echo(f"Wrote {backup(file)}.")
    click.echo("To restore it: stop autograder, delete grades.db, -wal and -shm, and copy it to grades.db.", err=True)
