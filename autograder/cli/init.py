"""The command `autograder init`: its options, and what it prints."""

from __future__ import annotations

import shlex
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Start a course, with one small assignment."""
    from autograder.authoring.scaffold import FIRST_ASSIGNMENT, init

    written = init(folder)
    click.echo("\n".join(map(str, written)))
    if folder / ".gitignore" not in written:
        click.echo("Your .gitignore was kept. Add grades.db*, submitted/, feedback/ and reports/ to it.", err=True)
    move = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    click.echo(f"Next: {move}autograder validate {FIRST_ASSIGNMENT}. `autograder new NAME` starts another.", err=True)
