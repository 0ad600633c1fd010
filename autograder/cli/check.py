"""The command `autograder check`: its options, and what it prints."""

from __future__ import annotations

from pathlib import Path

import click


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
def command(file: Path | None) -> None:
    """Run the visible tests on your notebook or .py file.

    Run it in the unzipped release. It exits 1 if a test fails.
    """
    from autograder.student.check import check

    if not check(file):
        raise SystemExit(1)
