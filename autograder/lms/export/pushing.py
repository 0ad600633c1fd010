"""The plan for sending grades straight to an LMS, through Canvas's API or through LTI."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction

from autograder.errors import Message
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Grade, Standing
from autograder.lms.canvas import EXCUSED, shown
from autograder.lms.export.columns import scale_factor
from autograder.lms.export.sending import Export, pair, points_to_send
from autograder.lms.kept import Kept
from autograder.lms.model import Column, Person
from autograder.lms.roster.identities import Identities


@dataclass(frozen=True)
class PushOptions:
    """The arguments of `canvas_push` that decide what is sent."""

    scale: bool | None
    missing_zero: bool
    replace_changed: bool


@dataclass(frozen=True)
class GradeChange:
    """One student's grade in the LMS, before and after the push."""

    student: str
    user: str  # the LMS's number for the student
    old: str  # points, "excused" or empty
    new: str


@dataclass
class Push:
    """A plan and, once it is sent, what came of it. `problems` need the instructor; `notes` do not."""

    assignment: str  # as the LMS calls it
    changes: list[GradeChange] = field(default_factory=list)
    waivers: list[GradeChange] = field(default_factory=list)  # grades from which Canvas's late policy must not deduct
    feedback: list[str] = field(default_factory=list)  # students whose page Canvas does not have
    unchanged: int = 0
    visibility: str = ""  # when students will see what is sent
    sent: bool = False
    applied: list[str] = field(default_factory=list)  # students whose new grade the LMS confirmed
    attached: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.waivers or self.feedback)


class PushPlanner:
    """Compares the gradebook with one column of an LMS, and leaves the result in `plan`.

    A subclass says what the LMS holds, calls `choose`, removes from `wanted` what its LMS would get wrong, and calls
    `list_changes`. Planning writes nothing.
    """

    lms: str  # its name in messages
    number: str  # the kind of key by which it knows a student

    def __init__(self, book: Gradebook, name: str, column: Column, destination: str, options: PushOptions) -> None:
        self._book, self._name, self._destination, self._options = book, name, destination, options
        self._factor = scale_factor(book.outline(name).max_points, column, options.scale, None)
        self.plan = Push(column.header)
        self.sent = Kept(book).sent(destination, name)
        self.grades: dict[str, Grade] = {}  # by the LMS's number, as are `wanted` and `by_hand`
        self.wanted: dict[str, GradeChange] = {}  # every grade that the LMS should end with, also those that it has
        self.by_hand: dict[str, GradeChange] = {}  # the changes that are not made, since the old grade is not ours

    def entered(self, user: str) -> str:
        """The grade that the LMS has for this student: points, "excused" or empty."""
        raise NotImplementedError

    def obstacle(self, user: str, grade: Grade, points: Fraction | None) -> str:
        """Why the LMS must not get this final grade. Empty if it may."""
        return ""

    def is_replaceable(self, user: str) -> bool:
        """Whether the LMS's grade may be replaced although it did not come from here."""
        return False

    def choose(
        self, people: Sequence[Person], grades: Mapping[str, Grade], lms_due: Mapping[str, datetime], where: str
    ) -> None:
        """Fill `wanted` with each final grade that may go to one of the LMS's `people`."""
        identities, report = Identities(self._book), Export(problems=self.plan.problems, notes=self.plan.notes)
        pairs = pair(people, grades, identities, where, report)
        if self._options.missing_zero:
            pairs = self._without_namesakes_zeros(pairs, people, grades, identities)
        download = Kept(self._book).download(self._name, identities)
        for person, grade, points in points_to_send(
            pairs, self._factor, self._options.missing_zero, download, lms_due, report
        ):
            if obstacle := self.obstacle(user := person.keys[self.number], grade, points):
                self.plan.problems.append(obstacle)
            else:
                self.grades[user] = grade
                self.wanted[user] = GradeChange(grade.student, user, self.entered(user), shown(points))
        self._keep_changes_by_hand()

    def list_changes(self) -> None:
        self.plan.changes = [change for change in self.wanted.values() if change.old != change.new]
        self.plan.unchanged = len(self.wanted) - len(self.plan.changes)

    def record_sending(self) -> None:
        """Call it before sending, so that a push that is cut off leaves no grades that look like somebody else's."""
        for user, change in self.wanted.items():
            self.sent.add(user, change.new)
        Kept(self._book).keep_sent(self._destination, self._name, self.sent)

    def record_arrival(self, confirmed: Mapping[str, str]) -> None:
        """The LMS has shown that it holds these grades of ours. From now on, any other is somebody else's."""
        self.sent.grades |= {user: [grade] for user, grade in confirmed.items()}
        Kept(self._book).keep_sent(self._destination, self._name, self.sent)

    def _without_namesakes_zeros(
        self,
        pairs: list[tuple[Person, Grade]],
        people: Sequence[Person],
        grades: Mapping[str, Grade],
        identities: Identities,
    ) -> list[tuple[Person, Grade]]:
        """A student who seems to have no work may be in the gradebook twice, with the work under the other id."""
        listed = set().union(*identities.match(people))
        authors = {student for student, grade in grades.items() if grade.attempt and student not in listed}
        doubtful = [
            grade.student
            for _, grade in pairs
            if grade.status is Standing.MISSING
            and any(
                other in authors and identities.could_be_one(grade.student, other)
                for other in identities.named(identities.students[grade.student].name)
            )
        ]
        if doubtful:
            self.plan.problems.append(f"Not given 0, since a namesake's work may be theirs: {', '.join(doubtful)}.")
        return [(person, grade) for person, grade in pairs if grade.student not in doubtful]

    def _keep_changes_by_hand(self) -> None:
        """Leave alone each grade in the LMS that did not come from here, unless told to replace it."""
        for user, change in list(self.wanted.items()):
            if change.old in ("", change.new, *self.sent.grades.get(user, ())) or self.is_replaceable(user):
                continue
            if change.old == EXCUSED:
                self.plan.notes.append(f"{self.wanted.pop(user).student} is excused in {self.lms}, and stays so.")
            elif not self._options.replace_changed:
                self.by_hand[user] = self.wanted.pop(user)
        if kept := [f"{change.student} ({change.old} there, {change.new} here)" for change in self.by_hand.values()]:
            self.plan.problems.append(
                Message(
                    f"Left as they are, since someone gave these grades in {self.lms}: {', '.join(kept)}.",
                    "Adopt one with `autograder override`, or replace them all with --replace-changed.",
                    browser="Adopt one with an override on their page, or tick “Replace grades” to replace them all.",
                )
            )
