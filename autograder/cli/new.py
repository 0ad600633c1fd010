"""The command `autograder new`: its options, and what it prints."""

from __future__ import annotations

import click


@click.command()
@click.argument("name")
@click.option("--program", is_flag=True, help="Start one with .py files and their tests, not a notebook.")
def command(name: str, program: bool) -> None:
    """Start an assignment, with sample questions to replace."""
    from autograder.authoring.scaffold import new

    click.echo("\n".join(map(str, new(name, program=program))))
    click.echo(f"Edit these, then run: autograder validate {name}", err=True)
