"""The command `autograder slip-days`: its options, and what it prints."""

from typing import Any

import click

from autograder.cli._grades import plan_options, reason_option, say, show_plan, who_option


@click.command(name="slip-days")
@click.argument("days", required=False)
@click.option("--student", metavar="ID", help="Only this student.")
@click.option("--extra", metavar="DAYS", help="That student's days on top of everybody's.")
@plan_options
@reason_option
@who_option
def command(**options: Any) -> None:
    """Give everybody DAYS free late days for the term, or show who has spent theirs.

    They are spent by themselves, in the order of the deadlines, and never where they would save nothing.
    """
    from autograder.gradebook.editing.slip_days import slip_days

    outcome = slip_days(**options)
    say(f"Slip days for the term: {outcome.budget}.")
    for student, account in outcome.accounts.items():
        if account.spent or account.allowed != outcome.budget or options["student"]:
            spent = ", ".join(f"{name} {days}" for name, days in account.spent.items())
            say(f"  {student}: {account.left} of {account.allowed} left" + f" ({spent})" * bool(spent))
    show_plan(outcome.plan, options["dry_run"])
