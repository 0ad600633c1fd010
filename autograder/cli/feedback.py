"""The command `autograder feedback`: its options, and what it prints."""

from __future__ import annotations

from pathlib import Path

import click

from autograder.cli._lms import say_why_not_run
from autograder.cli._progress import progress_bar


@click.command()
@click.argument("name")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Use this folder instead of feedback/.")
@click.option("--student", "students", metavar="ID", multiple=True, help="Only this student. May be repeated.")
@click.option("--no-run", is_flag=True, help="Do not run notebooks that have no saved outputs; show their code alone.")
@click.option("--jobs", type=click.IntRange(min=1), help="Notebooks to run at once. By default, one for each core.")
def command(name: str, out: Path | None, students: tuple[str, ...], no_run: bool, jobs: int | None) -> None:
    """Write each student's feedback page: feedback/STUDENT/NAME.html."""
    from autograder.reports.feedback_pages import feedback

    with progress_bar("Writing", "page") as progress:
        written = feedback(name, out=out, students=students, run=not no_run, jobs=jobs, progress=progress)
    say_why_not_run(written.why_not_run)
    click.echo(f"Wrote {len(written.files)} feedback page{'s' * (len(written.files) != 1)} in {written.folder}")
