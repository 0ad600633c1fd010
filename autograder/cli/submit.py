"""The command `autograder submit`: its options, and what it prints."""

from pathlib import Path

import click


@click.command()
@click.argument("files", nargs=-1, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--assignment", default="", metavar="NAME", help="Default: the one that your notebook is named after.")
@click.option("--wait", type=click.FloatRange(0), default=120, show_default=True, help="Seconds, for the checks.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before late work replaces an earlier attempt.")
def command(files: tuple[Path, ...], assignment: str, wait: float, yes: bool) -> None:
    """Hand in your work, and get a receipt and the visible checks' results.

    Run it in the assignment's folder. On JupyterHub you are signed in already. Elsewhere it asks once for your personal
    link, or reads $AUTOGRADER_LINK. It exits 1 if nothing was handed in, or if that has no answers to this assignment
    that can be read.
    """
    from autograder.student.submit import submit

    done = submit(*files, assignment=assignment, wait=wait, yes=yes)
    if not done.receipt.is_sound or (done.preview and done.preview.unreadable):
        raise SystemExit(1)
