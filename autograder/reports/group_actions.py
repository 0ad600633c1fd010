"""What an instructor does for a whole group of wrong answers at once: points, a comment or a hint."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import ChangeKind
from autograder.gradebook.numbers import Number, parse_points
from autograder.gradebook.plans import Action
from autograder.gradebook.store.journal import PlanKind
from autograder.reports.graded import GradedClass
from autograder.reports.groups import Group, groups_of
from autograder.reports.mistakes import mistake_path, proven_mistake


@dataclass
class GroupChange:
    """What `group` did."""

    group: Group
    mistake: Path | None = None
    changed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # students whose own override or comment was left as it is


def group(
    name: str,
    group_id: str,
    *,
    course: str | Path = ".",
    points: Number | None = None,
    comment: str = "",
    clear: bool = False,
    reason: str = "",
    who: str = "",
    hint: str = "",
    mistake: str = "",
) -> GroupChange:
    """Give a group points or a comment, or `clear` both. With a `hint`, add its code to mistakes/, named `mistake`."""
    if points is not None and not reason.strip():
        raise WrongCall("Changing a group's points needs a reason, for the history.", "Add --reason.", browser="")
    if clear and (comment or points is not None):
        raise WrongCall("--clear withdraws the group's points and comment, so it takes no new ones.")
    given = parse_points(points)
    with Gradebook(course) as book:
        graded = GradedClass(book, name, course)
        found = next((each for each in groups_of(graded) if each.id == group_id), None)
        if found is None:
            raise AutograderError(
                f"{name} has no group {group_id!r}.",
                f"Groups change with the tests: `autograder group {name}` lists them.",
                browser="Groups change with the tests: open the class report again.",
            )
        change, source = GroupChange(found), ""
        if hint:
            change.mistake = mistake_path(graded, found, mistake)
            source = proven_mistake(graded, found, hint)
        if clear or comment or points is not None:
            _decide(graded, change, given, comment, clear, who, reason)
        if change.mistake:
            change.mistake.parent.mkdir(parents=True, exist_ok=True)
            with change.mistake.open("x", encoding="utf-8") as file:
                file.write(source)
        return change


def deciding(
    graded: GradedClass, found: Group, points: Fraction | None, comment: str, clear: bool, who: str, reason: str
) -> Action[GroupChange]:
    """What `group` does with points and a comment, as an action on `graded.book` to show, apply and undo."""

    def perform(_: Gradebook) -> GroupChange:
        _decide(graded, change := GroupChange(found), points, comment, clear, who, reason)
        return change

    return Action(PlanKind.REVIEW, graded.name, f"decided for a group in {found.question}", perform, who, reason)


def _decide(
    graded: GradedClass, change: GroupChange, points: Fraction | None, comment: str, clear: bool, who: str, reason: str
) -> None:
    """A decision about the group replaces an earlier one about the group, and never one about a single student."""
    book, students, question = graded.book, change.group.students, change.group.question
    signature = f"(group {change.group.id})"
    with book.edit(graded.name, students, who=who, why=f"{reason} {signature}".strip()) as edit:
        in_force = book.changes.in_force(graded.name, students)
        for student in students:
            theirs = {
                kind
                for (kind, about), earlier in in_force[student].items()
                if about == question and not earlier.why.endswith(signature)
            }
            asked = {
                kind
                for kind, value in ((ChangeKind.OVERRIDE, points is not None), (ChangeKind.COMMENT, comment))
                if value or clear
            }
            changed = ChangeKind.OVERRIDE in asked - theirs and edit.override(student, points, question)
            changed |= ChangeKind.COMMENT in asked - theirs and edit.comment(student, comment, question)
            change.changed += [student] * changed
            change.kept += [student] * bool(asked & theirs)
