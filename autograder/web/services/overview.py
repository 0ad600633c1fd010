"""How far one assignment has got, and what in it needs the instructor."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from autograder.batch.review import OVERTAKEN
from autograder.batch.waiting import is_out_of_date
from autograder.gradebook import revealing
from autograder.gradebook.grades.summaries import Topic, by_cause, is_queued, points_so_far, remarks_on
from autograder.gradebook.model import Grade, Standing
from autograder.gradebook.times import format_time, now
from autograder.lms.export.sending import unconfirmed
from autograder.web.services.site import ServedAssignment
from autograder.web.store.marking import progress_by_question
from autograder.web.store.regrades import regrades_of
from autograder.web.store.stages import stage_of

_OUTDATED = "not yet graded with the current tests"


@dataclass
class Attention:
    """One kind of thing that the instructor should look at."""

    title: str
    urgent: bool  # it keeps students from their grade, or from a reply
    causes: dict[str, list[str]]  # each with its students

    @property
    def count(self) -> int:
        return len({student for students in self.causes.values() for student in students})


class Overview:
    """Of one assignment, at one moment."""

    def __init__(self, served: ServedAssignment) -> None:
        book, name, self.grades = served.source.book, served.name, served.grades.current()
        self.marking = progress_by_question(book, name, self.grades)
        self.stage, self.scheme = stage_of(book, name), book.scheme(name)
        assignment = served.source.latest()
        self.is_out_of_date = (
            assignment is not None
            and self.scheme.is_graded
            and (is_out_of_date(book, assignment, self.grades) or served.source.has_unread_rubric)
        )
        self.regrades = [regrade for regrade in regrades_of(book, name) if not regrade.answered_at]
        self.revealed = revealing.stored_choice(book, name)
        self.handed_in = sum(grade.attempt is not None for grade in self.grades.values())
        self.queued = sum(map(is_queued, self.grades.values()))
        self.to_mark = sum(progress.left for progress in self.marking)
        counted = self.having(Standing.GRADED, Standing.UNMARKED)
        self.scores = [float(points) for points in map(points_so_far, counted) if points is not None]

    def having(self, *standings: Standing) -> list[Grade]:
        return [grade for grade in self.grades.values() if grade.status in standings and not is_queued(grade)]

    @property
    def unfinished(self) -> int:
        """How many students' work is not fully graded or marked."""
        return len(self.having(Standing.HELD, Standing.GRADER_ERROR, Standing.UNMARKED)) + self.queued

    def before_publishing(self) -> Iterator[str]:
        """What the instructor should know before the scores are published."""
        yield "Students will see their scores, and can no longer hand in unless their extension is still running."
        policy = self.scheme.policy
        if policy.due and now() < policy.due:
            yield f"The deadline, {format_time(policy.due, policy.timezone)}, has not passed yet."
        elif policy.closes and now() < policy.closes:
            yield f"Late work was to be accepted until {format_time(policy.closes, policy.timezone)}."
        elif waiting := sum(
            not g.attempt and bool(g.free_until and now() < g.free_until) for g in self.grades.values()
        ):
            yield f"Students who could still hand in without a penalty, by slip days or an extension: {waiting}."
        if self.revealed:
            yield f"Feedback will reveal the failed hidden cases of {revealing.describe(self.revealed)}."
        if self.is_out_of_date:
            yield "The scores are out of date: the tests or the rubric have changed since the class was graded."
        if overtaken := unconfirmed(self.grades.values()):
            yield f"Students who will see an override that was given for their earlier work: {len(overtaken)}."
        if self.unfinished:
            yield f"Students whose work is not fully graded or marked, and who will see no total: {self.unfinished}."

    def _why_held(self, grade: Grade) -> str:
        return grade.problem if grade.holds else _OUTDATED

    @property
    def findings(self) -> list[Attention]:
        urgent = {
            "Held": [(grade.student, self._why_held(grade)) for grade in self.having(Standing.HELD)],
            "Grader errors": [(grade.student, grade.problem) for grade in self.having(Standing.GRADER_ERROR)],
            "Overrides to keep or withdraw": [(student, OVERTAKEN) for student in unconfirmed(self.grades.values())],
            "Regrade requests": [(asked.student, f"{asked.question}: {asked.reason}") for asked in self.regrades],
        }
        found = [Attention(title, True, by_cause(pairs)) for title, pairs in urgent.items()]
        found += [Attention(topic, False, by_cause(remarks_on(topic, self.grades.values()))) for topic in Topic]
        return [finding for finding in found if finding.causes]
