"""The command `autograder group`: its options, and what it prints."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from autograder.cli._grades import reason_option, say, typed_points, who_option
from autograder.results import format_points

if TYPE_CHECKING:
    from autograder.reports.groups import Group


@click.command()
@click.argument("name")
@click.argument("group_id", metavar="[GROUP]", required=False)
@click.option("--hint", default="", help="Add the group's code to mistakes/, with this hint for students.")
@click.option("--mistake", default="", metavar="WORDS", help="What to call that file, after the question's name.")
@click.option("--points", type=typed_points, metavar="N", help="Give each member these points for the question.")
@click.option("--comment", default="", help="A comment for each member to read.")
@click.option("--clear", is_flag=True, help="Withdraw the points and the comment given to the group.")
@reason_option
@who_option
def command(name: str, group_id: str | None, **actions: Any) -> None:
    """List the groups of students who went wrong in the same way, or act on one."""
    from autograder.reports.group_actions import group
    from autograder.reports.groups import groups

    acts = actions["points"] is not None or any(actions[key] for key in ("hint", "comment", "clear"))
    if actions["mistake"] and not actions["hint"]:
        raise click.UsageError("--mistake names the file that --hint makes, so give both.")
    if group_id is None:
        if acts:
            raise click.UsageError(f"Name the group. `autograder group {name}` lists them.")
        for line in [*map(_summary, groups(name))] or ["No answer failed a check."]:
            say(line)
        return
    change = group(name, group_id, **actions)
    say(_summary(change.group))
    if not acts:
        say(", ".join(change.group.students))
    if change.mistake:
        say(f"Wrote {change.mistake}. It is a student's code: read it, then run `autograder grade {name}`.")
    if actions["points"] is not None or actions["comment"] or actions["clear"]:
        say(f"Changed: {', '.join(change.changed) or 'nobody'}")
    if change.kept:
        say(f"Kept the override or comment that they already had: {', '.join(change.kept)}")


def _summary(group: Group) -> str:
    size = f"{len(group.lengths)} student{'s' * (len(group.lengths) != 1)}"
    return f"{group.id}  {group.question}: {size}, scoring {format_points(group.points)}  {group.mistake}".rstrip()
