"""The command `autograder marks`: its options, and what it prints."""

import sys
from pathlib import Path

import click

from autograder.cli._grades import reason_option, say, who_option


@click.command()
@click.argument("name")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the sheet here: .csv or .xlsx.")
@click.option(
    "--read", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Store the marks in this sheet."
)
@click.option("--overwrite", is_flag=True, help="Let the sheet replace marks given since it was written.")
@reason_option
@who_option
def command(name: str, out: Path | None, read: Path | None, overwrite: bool, reason: str, who: str) -> None:
    """Write the written answers to a spreadsheet, or read marks and comments back from it."""
    from autograder.batch.marks import export_marks, read_marks

    if read and out:
        raise click.UsageError("Give --out or --read, not both.")
    if read:
        outcome = read_marks(name, read, overwrite=overwrite, reason=reason, who=who)
        say(f"New marks: {outcome.marks}. New comments: {outcome.comments}. Still to mark: {outcome.unmarked}.")
        for line in outcome.replaced:
            say(f"Replaced {line}")
        for line in outcome.skipped:
            say(f"Skipped {line}")
        sys.exit(bool(outcome.skipped))
    sheet = export_marks(name, out)
    if out:
        say(f"Wrote {out}. Fill in points and comments, then run `autograder marks {name} --read {out}`.")
    else:
        click.echo(sheet, nl=False)
