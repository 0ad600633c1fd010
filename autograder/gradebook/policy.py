"""Deadlines, extensions and late penalties. They are applied when a grade is computed, never when work is graded."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from autograder.gradebook.times import format_duration, format_time, parse_zone
from autograder.results import format_points


class Extension(Struct, frozen=True, omit_defaults=True):
    by: timedelta | None = None  # moves with the class's deadline
    until: datetime | None = None
    attempts: int = 0  # on top of the limit

    def describe(self, zone: str = "") -> str:
        parts = [
            self.by and f"by {format_duration(self.by)}",
            self.until and f"until {format_time(self.until, zone)}",
            self.attempts and f"extra attempts: {self.attempts}",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))


class Policy(Struct, frozen=True, omit_defaults=True):
    due: datetime | None = None
    timezone: str = ""
    grace: timedelta = timedelta()  # work within it is on time; later work is late from the deadline itself
    penalty: Fraction = Fraction()  # percent of the maximum for each day or hour begun
    per: Literal["day", "hour"] = "day"
    cap: Fraction = Fraction(100)  # percent of the maximum
    cutoff: timedelta | None = None  # how long after the deadline work is still accepted
    attempts: int | None = None
    count: Literal["latest", "best"] = "latest"
    slip_days: int | None = None  # the most that one student can spend on this assignment

    def extended(self, *extensions: Extension | None) -> Policy:
        """The policy for one student, with the most generous of these. None of them brings the deadline forward."""
        given = [extension for extension in extensions if extension]
        if not given:
            return self
        due = self.due and max(
            max(self._after(self.due, each.by or timedelta()), each.until or self.due) for each in given
        )
        return replace(self, due=due, attempts=self.attempts and self.attempts + max(each.attempts for each in given))

    def usable(self, slip_days: int) -> int:
        """How many of a student's slip days this assignment can take."""
        if self.due is None:
            return 0
        return slip_days if self.slip_days is None else min(slip_days, self.slip_days)

    def postponed(self, slip_days: int) -> Policy:
        """The policy after spending these slip days. Each moves the deadline, and the cutoff with it, by a day."""
        return self.extended(Extension(timedelta(days=days))) if (days := self.usable(slip_days)) else self

    def free_until(self, slip_days: int) -> datetime | None:
        """The last moment at which work is on time for a student with these slip days."""
        due = self.postponed(slip_days).due
        return due and due + self.grace

    def charge(
        self, submitted_at: datetime | None, slip_days: int, *, penalise: bool = True, earned: Fraction | None = None
    ) -> tuple[int, Fraction]:
        """The slip days that work of this time spends, and the share of the maximum that it still loses.

        It spends the fewest days that give the best outcome, so no day is spent where it would save nothing. `earned`
        is the work's share of the maximum, once that is known: it cannot lose more.
        """
        if submitted_at is None or not self.lateness(submitted_at):
            return 0, Fraction()
        outcomes = []
        for days in range(self.usable(slip_days) + 1):
            policy = self.postponed(days)
            is_refused = policy.closes is not None and submitted_at > policy.closes
            share = policy.share_lost(submitted_at) if penalise else Fraction()
            outcomes.append((is_refused, share if earned is None else min(share, earned), days, share))
        *_, days, share = min(outcomes)
        return days, share

    @property
    def closes(self) -> datetime | None:
        """The last moment at which work is accepted, if there is one."""
        if self.due is None or self.cutoff is None:
            return None
        return max(self._after(self.due, self.cutoff), self.due + self.grace)

    def refusal(self, submitted_at: datetime, earlier: int) -> str:
        """Why work handed in at this time, after so many accepted attempts, does not count. Empty if it does."""
        if self.attempts is not None and earlier >= self.attempts:
            return f"the limit of {self.attempts} attempt{'s' * (self.attempts > 1)} is used up"
        if (closes := self.closes) and submitted_at > closes:
            return f"the assignment closed at {format_time(closes, self.timezone)}"
        return ""

    def lateness(self, submitted_at: datetime | None) -> timedelta:
        """How long after the deadline this is, or nothing if it is within the grace."""
        if self.due is None or submitted_at is None or submitted_at <= self.due + self.grace:
            return timedelta()
        return submitted_at - self.due

    def share_lost(self, submitted_at: datetime | None) -> Fraction:
        """The share of the maximum, from 0 to 1, that work of this time loses without any slip day."""
        late = self.lateness(submitted_at)
        if not (late and self.penalty and self.due and submitted_at):
            return Fraction()
        if self.per == "hour":
            begun = -(-late // timedelta(hours=1))
        else:
            begun = max(1, -(-(self._local(submitted_at) - self._local(self.due)) // timedelta(days=1)))
        return min(self.penalty * begun, self.cap) / 100

    def describe(self) -> str:
        parts = [f"due {format_time(self.due, self.timezone)}" if self.due else "no deadline"]
        if self.timezone:
            parts.append(f"times in {self.timezone}")
        if self.grace:
            parts.append(f"grace {format_duration(self.grace)}")
        if self.penalty:
            parts.append(f"{format_points(self.penalty)}% per {self.per} late, at most {format_points(self.cap)}%")
        if self.cutoff is not None:
            parts.append(f"closes {format_duration(self.cutoff)} after the deadline")
        if self.attempts:
            parts.append(f"attempts: {self.attempts}")
        if self.slip_days is not None:
            parts.append(f"slip days: at most {self.slip_days}")
        return "; ".join([*parts, f"the {self.count} attempt counts"])

    def _local(self, moment: datetime) -> datetime:
        """The local time. Arithmetic on it follows the clock, so a day after 23:59 is 23:59 when the clocks change."""
        return moment.astimezone(parse_zone(self.timezone) if self.timezone else UTC)

    def _after(self, moment: datetime, duration: timedelta) -> datetime:
        days = timedelta(days=duration.days)
        return (self._local(moment) + days).astimezone(UTC) + (duration - days)
