"""The command `autograder roster`: its options, and what it prints."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from autograder.cli._grades import plan_options, who_option
from autograder.cli._lms import finish, replace_option, show_roster


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--add", is_flag=True, help="The list is part of the class: nobody whom it lacks has left.")
@replace_option
@click.option("--match", metavar="NAME=STUDENT", multiple=True, help="Say who a namesake or an unknown id is.")
@click.option("--id-column", metavar="HEADER", default="", help="The column of ids, where its header is unusual.")
@click.option("--assignment", metavar="NAME", default="", help="The list's groups are for this assignment only.")
@plan_options
@who_option
def command(file: Path | None, match: tuple[str, ...], **options: Any) -> None:
    """Read a class list: an LMS's own export, Moodle's grading worksheet, or a CSV or Excel list.

    With no FILE, print the class as CSV.
    """
    from autograder.lms.roster.importing import roster
    from autograder.lms.tables.writing import csv_bytes

    pairs = {label.strip(): student.strip() for label, _, student in (text.rpartition("=") for text in match)}
    if not all((*pairs, *pairs.values())):
        raise click.BadParameter("Write it as NAME=STUDENT, such as brightspace-51031=wlin.", param_hint="--match")
    outcome = roster(file, match=pairs, **options)
    if file or match:
        show_roster(outcome, options["dry_run"])
    else:
        rows = [(student.id, student.last_name, student.first_name, student.email) for student in outcome.students]
        click.echo(csv_bytes([("id", "last_name", "first_name", "email"), *rows]), nl=False)
    finish(outcome.notes, outcome.namesakes)
