"""One student's terms in one assignment: until when they may hand in, and what that costs."""

from __future__ import annotations

from datetime import datetime, timedelta
from fractions import Fraction

from msgspec import Struct

from autograder.gradebook.grades.final import Scheme, eligible
from autograder.gradebook.grades.records import StudentRecord
from autograder.gradebook.model import Attempt, ChangeKind, Team
from autograder.gradebook.policy import Extension, Policy


class Cost(Struct, frozen=True):
    """What handing in at one moment comes to."""

    refusal: str  # why the work would not count; empty if it would
    late: timedelta  # after the student's own deadline; nothing within the grace
    slip_days: int  # that it spends
    share: Fraction  # of the maximum that it loses after those, from 0 to 1
    points: Fraction  # the same in points. A share is 0 points until the assignment is first graded.


class Terms(Struct, frozen=True):
    policy: Policy  # the student's own: `due` has their extension and the LMS's date, but no slip days
    class_due: datetime | None
    extension: Extension | None  # given here, to this student
    lms_due: datetime | None  # the student's due date in the LMS
    free_until: datetime | None  # the last moment without a penalty, with grace and slip days
    closes: datetime | None  # the last moment at which work is accepted; None for no such moment
    team: Team | None
    attempts: list[Attempt]  # oldest first
    used: int  # of the limit on attempts
    discounted: dict[int, str]  # why an attempt does not count, by its id
    slip_days_allowed: int  # for the whole term
    slip_days_left: int  # after all the work that they have handed in so far, to any assignment
    slip_days_usable: int  # the most that this assignment can take, including those it has taken already
    max_points: Fraction
    accepting: Policy  # `policy`, postponed by every slip day that could be spent
    penalty_by_hand: Fraction | None

    @property
    def attempts_left(self) -> int | None:
        return None if self.policy.attempts is None else max(0, self.policy.attempts - self.used)

    def cost(self, at: datetime) -> Cost:
        """The cost of handing in at this time, by the same rules that later give the grade."""
        is_by_hand = self.penalty_by_hand is not None
        days, share = self.policy.charge(at, self.slip_days_usable, penalise=not is_by_hand)
        points = share * self.max_points
        if self.penalty_by_hand is not None:
            points, share = self.penalty_by_hand, self.penalty_by_hand / (self.max_points or 1)
        return Cost(self.accepting.refusal(at, self.used), self.policy.lateness(at), days, share, points)


def terms_of(scheme: Scheme, record: StudentRecord, slip_days_allowed: int, slip_days_left: int) -> Terms:
    policy, accepting = scheme.policy_for(record), scheme.accepting(record)
    accepted, discounted = eligible(record.attempts, accepting)
    return Terms(
        policy=policy,
        class_due=scheme.policy.due,
        extension=record.value(ChangeKind.EXTENSION),
        lms_due=record.value(ChangeKind.LMS_DUE),
        free_until=policy.free_until(record.slip_days),
        closes=accepting.closes,
        team=record.team,
        attempts=record.attempts,
        used=sum(attempt.uses_the_limit for attempt in accepted),
        discounted=discounted,
        slip_days_allowed=slip_days_allowed,
        slip_days_left=slip_days_left,
        slip_days_usable=policy.usable(record.slip_days),
        max_points=scheme.max_points,
        accepting=accepting,
        penalty_by_hand=record.value(ChangeKind.PENALTY),
    )
