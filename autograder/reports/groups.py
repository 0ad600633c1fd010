"""Students whose code fails in the same way."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from hashlib import sha256
from pathlib import Path

from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Grade, Standing
from autograder.reports.graded import GradedClass
from autograder.results import CheckResult, QuestionResult, Status

WRONG = (Status.FAILED, Status.ERROR, Status.TIMEOUT)


@dataclass
class Group:
    """The students whose answers to one question give the same wrong results."""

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
    """Sorts wrong answers into groups, one student at a time."""

    def __init__(self) -> None:
        self._groups: dict[tuple[str, str], Group] = {}

    def add(self, grade: Grade, results: Iterable[QuestionResult]) -> None:
        """Put each of one student's wrong answers in the group that behaves like it."""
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
