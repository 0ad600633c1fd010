"""All that one student's grade in one assignment is computed from, with their team's share of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from msgspec import Struct

from autograder.gradebook.model import Attempt, Change, ChangeKind, Team
from autograder.gradebook.policy import Extension
from autograder.gradebook.store.attempts import in_order
from autograder.gradebook.store.changes import InForce, in_force_after, value_of

_ABOUT_THE_WORK = (ChangeKind.CHOICE, ChangeKind.SETTLEMENT)


class StudentRecord(Struct):
    student: str
    attempts: list[Attempt]  # oldest first; in a team, those of every member
    log: list[Change]  # the decisions that apply to the student, oldest first
    decisions: InForce  # those of `log` that are still in force
    extensions: list[Extension]  # ours and the LMS's. A team has those of every member, since it hands in once.
    team: Team | None
    slip_days: int  # what earlier assignments have left them
    team_slip_days: int  # the most that any member has, which decides how long the team's work is accepted

    def value(self, kind: ChangeKind, question: str = "", default: Any = None) -> Any:
        return value_of(self.decisions, kind, question, default)


def is_shared(kind: ChangeKind, question: str) -> bool:
    """Whether a decision is about the work, and so holds for a whole team. The others are about one person."""
    return bool(question) or kind in _ABOUT_THE_WORK


def teams_from(memberships: Iterable[Change]) -> dict[str, Team]:
    """Each member's team, from the TEAM changes that are in force."""
    members = defaultdict(list)
    for change in memberships:
        members[change.value].append(str(change.student))
    teams = [Team(name, tuple(sorted(students))) for name, students in sorted(members.items())]
    return {student: team for team in teams for student in team.members}


def with_teammates(students: Iterable[str], teams: Mapping[str, Team]) -> set[str]:
    return {member for student in students for member in (teams[student].members if student in teams else [student])}


def build_records(
    students: Collection[str],
    teams: Mapping[str, Team],
    attempts: Mapping[str, list[Attempt]],
    log: Iterable[Change],
    slip_days: Mapping[str, int],
) -> dict[str, StudentRecord]:
    """`attempts` and `log` must cover the teammates too, and the id of any folder that was named after a team."""
    changes: dict[str | None, list[Change]] = defaultdict(list)
    for change in log:
        changes[change.student].append(change)
    records = {}
    for student in students:
        team = teams.get(student)
        members = team.members if team else (student,)
        others = {*members, team.name} - {student} if team else set()
        shared = (change for other in others for change in changes[other] if is_shared(change.kind, change.question))
        theirs = sorted([*changes[student], *shared], key=lambda change: change.id)
        records[student] = StudentRecord(
            student,
            _pooled(attempts.get(owner, []) for owner in (student, *others)) if team else attempts.get(student, []),
            theirs,
            in_force_after(theirs),
            [extension for member in members for extension in _extensions(in_force_after(changes[member]))],
            team,
            slip_days.get(student, 0),
            max(slip_days.get(member, 0) for member in members),
        )
    return records


def _extensions(decisions: InForce) -> list[Extension]:
    ours, lms_due = value_of(decisions, ChangeKind.EXTENSION), value_of(decisions, ChangeKind.LMS_DUE)
    return [extension for extension in (ours, lms_due and Extension(until=lms_due)) if extension]


def _pooled(each_members: Iterable[list[Attempt]]) -> list[Attempt]:
    return in_order(sorted((attempt for theirs in each_members for attempt in theirs), key=lambda attempt: attempt.id))
