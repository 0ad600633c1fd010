"""The command `autograder grade`: its options, and what it prints."""

import sys
from pathlib import Path
from typing import Any

import click

from autograder.cli._grades import plan_options, reason_option, who_option
from autograder.cli._progress import progress_bar


@click.command()
@click.argument("name")
@click.argument("submissions", required=False, type=click.Path(path_type=Path))
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    help="Submissions to run at once. Default: what the machine has room for.",
)
@click.option("--student", "students", multiple=True, metavar="ID", help="Only this student. Can be repeated.")
@click.option("--fresh", is_flag=True, help="Reuse no earlier result.")
@plan_options
@click.option("--cross-check", is_flag=True, help="Also run the checks beside the code; list where verdicts differ.")
@click.option("--stored", is_flag=True, help="Take in nothing: grade what the gradebook holds.")
@click.option("--force", is_flag=True, help="Take in submissions even if they seem to be another assignment's.")
@click.option("--timezone", default="", metavar="ZONE", help="Of the times in an LMS zip. Default: the deadline's.")
@click.option("--cluster", metavar="ADDRESS", help="Grade on the workers of this Dask scheduler.")
@click.option("--allow-unsealed", is_flag=True, help="Run checks that cannot be sealed beside the student's code.")
@click.option("--no-sandbox", is_flag=True, help="Run students' code with all of your rights.")
@click.option("--all", "everything", is_flag=True, help="Shorten no list in the summary.")
@reason_option
@who_option
def command(students: tuple[str, ...], no_sandbox: bool, everything: bool, **options: Any) -> None:
    """Grade a folder of submissions (default: submitted/) or an LMS zip, and summarise the class."""
    from autograder.batch.grade import grade

    try:
        with progress_bar("Grading", "submission") as progress, progress_bar("Cross-checking", "submission") as second:
            options["cross_check_progress"] = second
            summary = grade(students=students or None, sandbox=not no_sandbox, progress=progress, **options)
    except KeyboardInterrupt:
        kept = "Nothing was stored." if options["dry_run"] else "What was graded is kept: `grade` again carries on."
        raise click.ClickException(f"Interrupted. {kept}") from None

    if summary.plan:
        raise click.ClickException("No score was changed.")

    from autograder.cli._summary import show_summary

    show_summary(summary, everything)
    if summary.needs_instructor:
        sys.exit(1)
