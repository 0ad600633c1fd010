"""The command `autograder review`: its options, and what it prints."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.cli._grades import plan_options, reason_option, say, show_plan, typed_points, who_option

if TYPE_CHECKING:
    from autograder.batch.review import HeldWork, HoldGroup

STUDENTS = 5  # whose code is shown for each cause, unless one group or student is asked for
MESSAGES = 3  # for each student, likewise
LINES = 25  # of each answer, likewise


@click.command()
@click.argument("name")
@click.argument("group", required=False)
@click.option("--student", metavar="ID", help="Only this student.")
@click.option("--stand", is_flag=True, help="Let the score stand: the held checks of GROUP or the student earn 0.")
@click.option("--points", type=typed_points, metavar="N", help="Give the student these points for the held question.")
@click.option("-q", "--question", default="", help="The question that --points are for, if several are held.")
@click.option("--pick", metavar="PATH", help="Grade this one of the student's files.")
@click.option("--file", type=click.Path(exists=True, path_type=Path), help="Grade this file in place of theirs.")
@click.option("--allow-unsealed", is_flag=True, help="As for `grade`, when a file is graded.")
@click.option("--no-sandbox", is_flag=True, help="As for `grade`, when a file is graded.")
@plan_options
@reason_option
@who_option
def command(no_sandbox: bool, **options: Any) -> None:
    """List what is held, by cause and with the students' code, or settle it.

    It exits 1 if a list is not empty, since that needs you.
    """
    from autograder.batch.review_command import review

    outcome, name = review(sandbox=not no_sandbox, **options), options["name"]
    if outcome.plan:
        show_plan(outcome.plan, options["dry_run"], outcome.moves)
        for note in outcome.notes:
            say(note)
        say(f"Still to review: {len({student for group in outcome.groups for student in group.students})}.")
        return
    for group in outcome.groups:
        _show_group(name, group, in_full=bool(options["group"] or options["student"]))
    if outcome.groups:
        say(f"To read all of a student's files: autograder history {name} STUDENT --files FOLDER")
    else:
        say(f"Nothing is held in {name}.")
    sys.exit(bool(outcome.groups))


def _show_group(name: str, group: HoldGroup, in_full: bool) -> None:
    from autograder.batch.review import OVERTAKEN
    from autograder.candidate.faults import MachineCause

    count = len(group.members)
    say(f"{group.id}  {group.cause} ({count} student{'s' * (count != 1)})", bold=True)
    if group.is_in_the_tests and count > 1:
        _show_checks(group)
        say(f"  To see one student's code: autograder review {name} --student ID")
    else:
        for member in group.members if in_full else group.members[:STUDENTS]:
            _show_work(member, group.cause, in_full)
        if not in_full and count > STUDENTS:
            say(f"  Also {', '.join(group.students[STUDENTS:])}. `autograder review {name} {group.id}` shows them all.")
    if group.is_difference:
        say("  The sealed score counts meanwhile. Code can forge a result beside it, so read it before giving points.")
    if group.cause == OVERTAKEN:
        say(f"  To keep these overrides: autograder review {name} {group.id} --stand, for one with --student ID")
        say(f"  To withdraw one: autograder override {name} STUDENT --clear [-q QUESTION] --reason TEXT")
        say()
        return
    if group.cause == MachineCause.PACKAGE:
        say(f"  To allow the package: install it, then autograder grade {name}")
    if group.can_stand:
        say(f"  To {_effect_of_standing(group)}: autograder review {name} {group.id} --stand")
    if any(member.checks for member in group.members):
        say(f"  To give one student points: autograder review {name} --student ID --points N --reason TEXT")
    elif group.can_stand:
        say(f"  To grade one file: autograder review {name} --student ID --pick PATH, or --file FILE")
    else:
        say(f"  {group.way_on}")
    say()


def _show_checks(group: HoldGroup) -> None:
    """Each check once, for a cause that lies in the tests."""
    held = Counter((check.check, check.message) for member in group.members for check in member.checks)
    for (check, message), count in held.items():
        say(f"  {check} ({count} student{'s' * (count != 1)}): {message}")
    say(f"  Held for: {', '.join(group.students)}")


def _effect_of_standing(group: HoldGroup) -> str:
    if group.is_difference:
        return "keep the sealed scores"
    return (
        "count the held checks as failed" if any(member.checks for member in group.members) else "give 0 for this work"
    )


def _show_work(member: HeldWork, cause: str, in_full: bool) -> None:
    own_wording = "" if member.holds[0].cause == cause else f": {member.holds[0].cause}"
    say(f"  {member.student}" + f" (team {member.team})" * bool(member.team) + own_wording)
    alike = defaultdict(list)
    for check in member.checks:
        beside = f" [beside the code: {check.beside}]" if check.beside else ""
        alike[(check.message if in_full else check.message[:300]) + beside].append(check.check)
    for message, checks in list(alike.items())[: None if in_full else MESSAGES]:
        say(f"    {checks[0]}" + f" and {len(checks) - 1} more" * (len(checks) > 1) + f": {message}")
    if not in_full and len(alike) > MESSAGES:
        say("    ... and other checks; --student shows them")
    if member.files:
        say(f"    Files: {', '.join(member.files if in_full else member.files[:LINES])}")
    for title, text in {**member.code, "details": member.detail}.items():
        if lines := text.expandtabs(4).splitlines():
            say(f"    {title}:")
            for line in lines if in_full else lines[:LINES]:
                say(f"    | {line}")
            if not in_full and lines[LINES:]:
                say(f"    | ... {len(lines) - LINES} more lines; --student shows them")
