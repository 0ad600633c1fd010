"""The command `autograder fetch`: its options."""

import click


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
def command(names: tuple[str, ...]) -> None:
    """Bring the open assignments, and your feedback, without overwriting your work.

    Each assignment gets a folder here. On JupyterHub you are signed in already. Elsewhere it asks once for your
    personal link, or reads $AUTOGRADER_LINK. It exits 1 if something could not be fetched.
    """
    from autograder.student.fetch import fetch

    if fetch(*names).problems:
        raise SystemExit(1)
