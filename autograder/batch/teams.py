"""Teams outside an LMS: one attempt and one mark serve every member."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.book import Gradebook, open_for
from autograder.gradebook.model import ChangeKind, Team
from autograder.gradebook.plans import Action, Confirm, Plan, carry_out
from autograder.gradebook.store.journal import PlanKind
from autograder.lms.tables.reading import parse_table, read_bytes

_COLUMNS = {
    "student": ("student", "student id", "id", "username", "login", "email", "member", "name"),
    "team": ("team", "team name", "group", "group name"),
}


class Teams(Struct, frozen=True):
    teams: list[Team]
    plan: Plan[list[Team]] | None  # of the change, if one was asked for


def teams(
    name: str,
    file: str | Path | None = None,
    *,
    members: Mapping[str, Iterable[str]] | None = None,
    like: str | None = None,
    clear: bool = False,
    reason: str = "",
    who: str = "",
    dry_run: bool = False,
    confirm: Confirm | None = None,
    course: str | Path = ".",
) -> Teams:
    """Set an assignment's teams, or with none of these only report them.

    `file` is a table with the columns student and team, and `like` another assignment. Either replaces all the teams.
    `members` sets only the teams that it names, and `clear` dissolves them all.
    """
    if sum((file is not None, bool(members), like is not None, clear)) > 1:
        raise WrongCall("Give only one of FILE, --team, --like and --clear.")
    with open_for(course, name) as book:
        wanted: Mapping[str, Iterable[str]] = members or {}
        if file is not None:
            wanted = read_teams(read_bytes(Path(file)), str(file))
        elif like is not None:
            wanted = {team.name: team.members for team in book.teams(like).values()}
            if not wanted:
                raise AutograderError(f"{like} has no teams to copy.")
        elif not (members or clear):
            return Teams(_listed(book, name), None)
        action = setting_teams(name, wanted, keep_others=bool(members), who=who, why=reason)
        plan = carry_out(book, action, dry_run=dry_run, confirm=confirm)
        return Teams(plan.outcome, plan)


def read_teams(data: bytes, file: str) -> dict[str, list[str]]:
    """Each team's members as the table names them. A student with an empty team works alone."""
    table = parse_table(data, file, _COLUMNS, lambda found: len(found) == 2, "the columns student and team")
    found = defaultdict(list)
    for row in table.rows:
        if row["team"] and not row["student"]:
            raise table.error(row, f"the team {row['team']} has a row without a student.")
        if row["team"]:
            found[row["team"]].append(row["student"])
    if not found:
        raise AutograderError(f"{file} puts nobody in a team. To dissolve the teams, use --clear.")
    return found


def setting_teams(
    name: str, wanted: Mapping[str, Iterable[str]], *, keep_others: bool = False, who: str = "", why: str = ""
) -> Action[list[Team]]:
    """The action that makes these the assignment's teams. Before there is a class list, unknown members are added."""
    listed = {team.strip(): [str(member) for member in members] for team, members in wanted.items()}

    def perform(book: Gradebook) -> list[Team]:
        present = {student: team.name for student, team in book.teams(name).items()}
        new = {student: team for student, team in present.items() if keep_others and team not in listed}
        new |= _placed(book, listed)
        if clashes := sorted(set(new.values()) & ({*new} | book.students.on_roster())):
            raise AutograderError(f"{clashes[0]} is a student's id, so it cannot name a team. Choose another name.")
        with book.edit(name, [*present, *new], who=who, why=why) as edit:
            for student in present | new:
                edit.record(student, ChangeKind.TEAM, "", new.get(student))
        return _listed(book, name)

    return Action(PlanKind.TEAMS, name, "set the teams" if listed else "dissolved the teams", perform, who, why)


def _placed(book: Gradebook, listed: Mapping[str, list[str]]) -> dict[str, str]:
    """Each member's id, with their team's name."""
    if not book.students.on_roster():
        book.students.add_missing(
            text for texts in listed.values() for text in texts if not book.students.matches(text)
        )
    directory, placed = book.students.directory(), dict[str, str]()
    for team, texts in listed.items():
        for student in map(directory.find, texts):
            if placed.setdefault(student, team) != team:
                raise AutograderError(f"{student} is in both {placed[student]} and {team}. Remove them from one.")
    return placed


def _listed(book: Gradebook, name: str) -> list[Team]:
    return list(dict.fromkeys(book.teams(name).values()))
