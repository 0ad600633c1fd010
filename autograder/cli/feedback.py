"""The command `autograder feedback`: its options, and what it prints."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from autograder.cli._lms import reveal_choice, reveal_options, say_why_not_run
from autograder.cli._progress import progress_bar


@click.command()
@click.argument("name")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Use this folder instead of feedback/.")
@click.option("--student", "students", metavar="ID", multiple=True, help="Only this student. May be repeated.")
@click.option("--no-run", is_flag=True, help="Run no code: look for no failing example, and make no missing outputs.")
@click.option("--jobs", type=click.IntRange(min=1), help="Notebooks to run at once. By default, one for each core.")
@reveal_options
def command(name: str, no_run: bool, **options: Any) -> None:
    """Write each student's feedback page: feedback/STUDENT/NAME.html."""
    from autograder.reports.feedback_pages import feedback

    reveal = reveal_choice(options)
    with progress_bar("Writing", "page") as progress:
        written = feedback(name, run=not no_run, reveal=reveal, progress=progress, **options)
    say_why_not_run(written.why_not_run)
    click.echo(f"Wrote {len(written.files)} feedback page{'s' * (len(written.files) != 1)} in {written.folder}")
    if written.withheld:
        click.echo(f"{written.withheld} Write them again after that.", err=True)
        if reveal:
            raise click.exceptions.Exit(1)
