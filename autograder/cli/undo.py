"""The command `autograder undo`: its options, and what it prints."""

from typing import Any

import click

from autograder.cli._grades import plan_options, reason_option, say, show_plan, who_option


@click.command()
@click.argument("name", required=False)
@click.option("--change", type=int, metavar="N", help="Undo this change instead, such as a deadline or a class list.")
@click.option("--list", "show_list", is_flag=True, help="List the changes that can be undone.")
@plan_options
@reason_option
@who_option
def command(show_list: bool, **options: Any) -> None:
    """Take back the last `grade` of NAME, or a numbered change. Marks and overrides stay."""
    from autograder.gradebook.book import Gradebook
    from autograder.gradebook.editing.decisions import undo, undoable_changes
    from autograder.gradebook.times import format_time

    if show_list:
        changes = undoable_changes(options["name"])
        with Gradebook(".") as book:
            zone = book.usual_timezone()
        for each in changes:
            when = format_time(each.at, zone)
            say(f"{each.id:>4}  {when}  {each.assignment or 'the course'}: {each.who} {each.title}")
        if not changes:
            say("There is nothing to undo.")
        return
    undone = undo(**options)
    if undone.plan.is_applied and undone.run:
        state = f"as after run {undone.back_to.id}" if undone.back_to else "ungraded"
        say(f"Run {undone.run.id} is undone, and {undone.run.assignment} is {state}.")
    elif undone.plan.is_applied and undone.change:
        say(f"Change {undone.change.id} is undone: {undone.change.who} {undone.change.title}.")
    for note in undone.plan.outcome:
        say(note)
    show_plan(undone.plan, options["dry_run"])
