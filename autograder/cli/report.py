"""The command `autograder report`: its options, and what it prints."""

from __future__ import annotations

from pathlib import Path

import click


@click.command()
@click.argument("name")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Use this file instead.")
@click.option(
    "--earlier",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    help="Also compare with this folder of another year's submissions. May be repeated.",
)
def command(name: str, out: Path | None, earlier: tuple[Path, ...]) -> None:
    """Write reports/NAME.html: common mistakes, question quality and similar submissions."""
    from autograder.reports.class_report import report

    made = report(name, out=out, earlier=earlier)
    click.echo(
        f"Groups of wrong answers: {len(made.groups)}. Checks that may be wrong: {len(made.quality.doubtful)}. "
        f"Similar pairs: {len(made.pairs)}.",
        err=True,
    )
    click.echo(made.path)
