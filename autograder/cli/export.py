"""The command `autograder export`: its options, and what it prints."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from autograder.cli._lms import (
    feedback_pages,
    finish,
    missing_option,
    replace_changed_option,
    reveal_choice,
    reveal_options,
    scale_option,
)
from autograder.lms import FEEDBACK_FORMATS, FORMATS, UPLOAD_FORMATS


@click.command()
@click.argument("name", required=False)
@click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False), default="scores", show_default=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write here; .xlsx gives a workbook.")
@click.option(
    "--template",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The LMS's own export. By default, the one that `roster` read.",
)
@click.option("--column", metavar="TITLE", default="", help="The LMS's column, where it is not named like NAME.")
@scale_option
@click.option("--out-of", type=click.FloatRange(0, 1e6, min_open=True), help="Convert points to this maximum.")
@missing_option
@replace_changed_option
@reveal_options
def command(name: str | None, format: str, out: Path | None, **options: Any) -> None:
    """Write the grades of an assignment or of the term: as a table, for an LMS's importer, or as a feedback zip."""
    from autograder.lms.export.command import export

    reveal = reveal_choice(options, has_pages=format in FEEDBACK_FORMATS)
    with ExitStack() as stack:
        if format in FEEDBACK_FORMATS:
            if not (name and out):
                raise click.UsageError(f"--format {format} needs NAME and --out FILE.zip.")
            options["pages"] = stack.enter_context(feedback_pages(name, reveal)).stream
        outcome = export(name, format=format, out=out, **options)
    if out is None:
        click.echo(outcome.data, nl=False)
    if out or format in UPLOAD_FORMATS:
        click.echo(f"Wrote {out or 'grades'}: {outcome.summary}", err=True)
    finish(outcome.notes, outcome.problems)
