"""Students whose code fails in the same way, and what an instructor does for all of them at once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from hashlib import sha256
from pathlib import Path

from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import ChangeKind, Grade, Standing
from autograder.gradebook.numbers import Number, parse_points
from autograder.reports.graded import GradedClass
from autograder.results import CheckResult, QuestionResult, Status

WRONG = (Status.FAILED, Status.ERROR, Status.TIMEOUT)


@dataclass
class Group:
    id: str  # the same for as long as the tests are
    question: str
    behaviour: str
    points: Fraction | None  # from the tests
    mistake: str = ""  # the file in mistakes/ that behaves the same
    hint: str = ""
    failure: CheckResult | None = None  # the one with the smallest input
    lengths: dict[str, int] = field(default_factory=dict)  # of each member's answer

    @property
    def students(self) -> list[str]:
        return list(self.lengths)

    def shortest(self, count: int) -> list[str]:
        return sorted(self.lengths, key=self.lengths.__getitem__)[:count]


class Grouping:
    def __init__(self) -> None:
        self._groups: dict[tuple[str, str], Group] = {}

    def add(self, grade: Grade, results: Iterable[QuestionResult]) -> None:
        for result in results:
            if result.status not in WRONG or not result.behaviour or grade.status is Standing.EXCUSED:
                continue
            key = result.name, result.behaviour
            if key not in self._groups:
                self._groups[key] = Group(sha256(repr(key).encode()).hexdigest()[:10], *key, result.points)
            group = self._groups[key]
            group.lengths[grade.student] = len(result.answer)
            group.mistake, group.hint = group.mistake or result.mistake, group.hint or result.hint
            failures = [check for check in (group.failure, *result.checks) if check and check.status in WRONG]
            group.failure = min(failures, key=_input_size, default=None)

    def largest_first(self) -> list[Group]:
        return sorted(self._groups.values(), key=lambda group: (-len(group.lengths), group.id))


def _input_size(check: CheckResult) -> float:
    return check.example.size if check.example else float("inf")


def groups_of(graded: GradedClass) -> list[Group]:
    grouping = Grouping()
    for grade, results in graded.results(graded.grades):
        grouping.add(grade, results.values())
    return grouping.largest_first()


def groups(name: str, *, course: str | Path = ".") -> list[Group]:
    """Every way in which students went wrong, the commonest first."""
    with Gradebook(course) as book:
        return groups_of(GradedClass(book, name, course))


@dataclass
class GroupChange:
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
        raise WrongCall("Changing a group's points needs a reason, for the history. Add --reason.")
    if clear and (comment or points is not None):
        raise WrongCall("--clear withdraws the group's points and comment, so it takes no new ones.")
    given = parse_points(points)
    with Gradebook(course) as book:
        graded = GradedClass(book, name, course)
        found = next((each for each in groups_of(graded) if each.id == group_id), None)
        if found is None:
            raise AutograderError(
                f"{name} has no group {group_id!r}. Groups change with the tests: `autograder group {name}` lists them."
            )
        change, source = GroupChange(found), ""
        if hint:
            from autograder.reports.mistakes import mistake_path, proven_mistake

            change.mistake = mistake_path(graded, found, mistake)
            source = proven_mistake(graded, found, hint)
        if clear or comment or points is not None:
            _decide(graded, change, given, comment, clear, who, reason)
        if change.mistake:
            change.mistake.parent.mkdir(parents=True, exist_ok=True)
            with change.mistake.open("x", encoding="utf-8") as file:
                file.write(source)
        return change


def _decide(
    graded: GradedClass, change: GroupChange, points: Fraction | None, comment: str, clear: bool, who: str, reason: str
) -> None:
    """A decision about the group replaces an earlier one about the group, and never one about a single student."""
    book, students, question = graded.book, change.group.students, change.group.question
    signature = f"(group {change.group.id})"
    with book.edit(graded.name, students, who=who, why=f"{reason} {signature}".strip()) as edit:
        standing = book.changes.in_force(graded.name, students)
        for student in students:
            theirs = {
                kind
                for (kind, about), earlier in standing[student].items()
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
