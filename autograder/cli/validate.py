"""The command `autograder validate`: its options, and what it prints."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from autograder.cli._progress import progress_bar

if TYPE_CHECKING:
    from autograder.authoring.findings import Mutation, Validation


@click.command()
@click.argument("name", required=False)
@click.option("--mutants/--no-mutants", default=True, help="Whether to run mutation testing, the slowest part.")
@click.option("--marks", is_flag=True, help="Print each surviving mutant as an entry for equivalent.toml.")
@click.option("--jobs", type=click.IntRange(min=1), help="How many to grade at once. Default: one for each core.")
def command(name: str | None, mutants: bool, marks: bool, jobs: int | None) -> None:
    """Test the tests of an assignment, or of all.

    It grades the reference, the template, the known mistakes and alternatives, and small changes to the reference
    (mutants), and looks for secrets in what students get. It exits 1 for a problem or a surviving mutant, but not
    for a warning.
    """
    from autograder.authoring.validate import names_to_validate, validate

    unsound = []
    for each in names_to_validate(Path(), name):
        with progress_bar("Grading", "mutant") as progress:
            (report,) = validate(each, mutants=mutants, jobs=jobs, progress=progress)
        _show(report, marks)
        unsound += [] if report.is_sound else [each]
    if unsound:
        raise click.ClickException(f"Not sound yet: {', '.join(unsound)}.")


def _show(report: Validation, marks: bool) -> None:
    verdict = click.style("sound", fg="green") if report.is_sound else click.style("not sound", fg="red")
    click.echo(
        f"{click.style(report.assignment, bold=True)}: {verdict}" + f" ({report.summary})" * bool(report.summary)
    )
    for label, colour, texts in (("problem", "red", report.problems), ("warning", "yellow", report.warnings)):
        for text in texts:
            click.echo(f"  {click.style(label, fg=colour)}: {indent(text, '    ').lstrip()}")
    if report.mutation:
        _show_mutation(report.mutation, marks)


def _show_mutation(mutation: Mutation, marks: bool) -> None:
    from autograder.authoring.equivalents import blank_mark

    share = f" ({1000 * mutation.caught // mutation.total / 10:g}%)" if mutation.total else ""
    rest = f"{len(mutation.equivalent)} marked equivalent, {len(mutation.survivors)} surviving"
    click.echo(f"  mutants: {mutation.caught} of {mutation.total} caught{share}, {rest}")
    for question, changes in groupby(mutation.survivors, lambda change: change.question):
        click.secho(f"  The tests of {question} give full marks to these:", bold=True)
        for change in changes:
            click.echo(f"    {change.place}")
            click.secho(f"    - {change.before}", fg="red")
            click.secho(f"    + {change.after}", fg="green")
    if mutation.survivors:
        shown = mutation.survivors if marks else mutation.survivors[:1]
        more = " (--marks prints them all)" if len(shown) < len(mutation.survivors) else ""
        click.echo(
            f"  Add a test that catches each change. If a change is right too, say why in {mutation.marks_file}{more}:"
        )
        click.echo(indent("\n\n".join(map(blank_mark, shown)), "    "))
