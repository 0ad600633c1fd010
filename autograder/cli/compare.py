"""The command `autograder compare`: its options, and what it prints."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("name")
@click.argument("submissions", required=False, type=click.Path(path_type=Path))
@click.option("--work", type=click.Path(path_type=Path), help="Keep the other program's scores here, and reuse them.")
@click.option("--python", metavar="PATH", help="The interpreter that has nbgrader or Otter. Default: this one.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), default=1, help="Cores for autograder. The other uses one.")
def command(**options: Any) -> None:
    """Grade with nbgrader or Otter too, and list the scores that differ.

    Without a folder of SUBMISSIONS, the students are synthetic. The course is only read. The other program has no
    sandbox, so give it only work that you would give it anyway. It exits 1 for a difference with no known cause.
    """
    from autograder.comparison.command import compare

    click.echo("Grading with both programs. The other one takes a few seconds for each student.", err=True)
    found = compare(**options)
    agreed, sealed = found.scores - len(found.differences), found.checks - len(found.unsealed)
    click.echo(
        f"{found.assignment}: {_share(agreed, found.scores)} scores agree, {_share(sealed, found.checks)} checks "
        f"sealed; {found.other} {found.their_seconds:.1f} s, autograder {found.our_seconds:.1f} s"
    )
    for each in found.differences:
        theirs, ours = ("no score" if points is None else f"{points:g}" for points in (each.theirs, each.ours))
        click.echo(f"  {each.student}, {each.question}: {found.other} {theirs}, autograder {ours} ({each.status})")
        click.echo("\n".join(f"    {line}" for line in (each.cause or "NOT EXPLAINED", each.message) if line))
    if found.left_out:
        click.echo(f"  not compared, since {found.other} gave them no result: {', '.join(found.left_out)}")
    for check, why in found.unsealed.items():
        click.echo(f"  not sealed, and run as with --allow-unsealed: {check}: {why}")
    if not found.is_explained:
        sys.exit(1)


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole}" + (f" ({part / whole:.1%})" if whole else "")
