"""The command `autograder release`: its options, and what it prints."""

from pathlib import Path

import click


@click.command()
@click.argument("name", required=False)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the release is out of date.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Use this folder instead of release/.")
def command(name: str | None, check: bool, out: Path | None) -> None:
    """Write the students' copy of an assignment, or of all: release/NAME/ and release/NAME.zip."""
    from autograder.authoring.release import release

    releases = release(name, out=out, check=check)
    for each in releases:
        if not check:
            click.echo(f"{each.name}: {each.folder} and {each.archive}")
        else:
            click.echo(f"{each.name}: " + (f"stale: {', '.join(map(str, each.stale))}" if each.stale else "up to date"))
    if check and any(each.stale for each in releases):
        raise click.ClickException("The release is out of date. Run `autograder release`, and remove files it leaves.")
