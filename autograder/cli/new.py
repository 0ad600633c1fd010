from __future__ import annotations

import click


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Start an assignment, with a sample question to replace."""
    from autograder.authoring.scaffold import new

    click.echo("\n".join(map(str, new(name))))
    click.echo(f"Edit these, then run: autograder validate {name}", err=True)
