from pathlib import Path

import click


@click.command()
@click.argument("files", nargs=-1, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--assignment", default="", metavar="NAME", help="Default: the one that your notebook is named after.")
@click.option("--wait", type=click.FloatRange(0), default=120, show_default=True, help="Seconds, for the checks.")
def command(files: tuple[Path, ...], assignment: str, wait: float) -> None:
    """Hand in your work, and get a receipt and the visible checks' results.

    Run it in the unzipped release. It asks once for your personal link, or reads $AUTOGRADER_LINK. It exits 1 if
    nothing was handed in, or if that cannot be read as this assignment.
    """
    from autograder.student.submit import submit

    preview = submit(*files, assignment=assignment, wait=wait).preview
    if preview and preview.unreadable:
        raise SystemExit(1)
