"""What the gradebook remembers about an LMS: the files read from it, and the grades sent back to it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct, msgpack
from msgspec.structs import replace

from autograder.gradebook.book import Gradebook
from autograder.lms.model import Key
from autograder.lms.roster.classlist import ClassList, parse_class_list
from autograder.lms.roster.identities import Identities

_WORKSHEETS = "lms/worksheets/"
_TIES = "lms/worksheet-of/"  # then <number>/<assignment>: a key follows when its assignment is renamed
_DOWNLOADS = "lms/downloads/"


class KeptList(Struct):
    """A class list or a worksheet, byte for byte as it was read."""

    name: str
    data: bytes
    id_column: str = ""
    participants: frozenset[str] = frozenset()  # of a Moodle worksheet; they tell which assignment it is for
    assignment: str = ""  # of a Moodle worksheet, once that is known
    timezone: str = ""  # of a Moodle worksheet's times, if its download was graded with one

    def parse(self) -> ClassList:
        return parse_class_list(self.data, self.name, self.id_column)


class Filing(Struct, frozen=True):
    """One attempt of a download, and whom it was put down to."""

    student: str
    key: Key
    attempt: str
    submitted_at: datetime | None
    group: str
    clock: str = ""  # the time as the download spelt it, without a zone
    upload: int = 0  # Canvas's number for its newest file, which grows with time


class KeptDownload(Struct):
    """What an assignment's downloads have shown so far, for feedback zips and for telling who is missing."""

    lms: str = ""
    title: str = ""  # the assignment's, where the download gives it
    index: bytes = b""  # Brightspace's index.html
    filings: list[Filing] = []
    namesakes: frozenset[str] = frozenset()  # students who may be the author of work that is not yet placed
    without_files: frozenset[str] = frozenset()  # students whose text or link is known of, but not stored
    unmatched: int = 0  # authors who are on no list
    unplaced: dict[str, list[str]] = {}  # each author behind those two, in any download, with who they may be


class Sent(Struct):
    """What has gone to one LMS for one assignment. Students are named by the LMS's own number."""

    grades: dict[str, list[str]] = {}  # the values that the LMS may have from us; any other is somebody else's
    waived: set[str] = set()  # students for whom we turned off the LMS's own late penalty
    cut: dict[str, str] = {}  # the extra credit that the LMS accepted, and cut to its maximum

    def add(self, student: str, value: str) -> None:
        self.grades[student] = sorted({*self.grades.get(student, ()), value})


class Kept:
    """Reads and writes those records, which are documents in the gradebook."""

    def __init__(self, book: Gradebook) -> None:
        self._book = book

    def templates(self, lms: str) -> list[KeptList]:
        """The LMS's latest export of grades, followed by earlier ones that list other sections."""
        latest = self._get(f"lms/templates/{lms}", KeptList)
        return [latest, *(self._get(f"lms/earlier-templates-{lms}", list[KeptList]) or ())] if latest else []

    def keep_templates(self, lms: str, latest: KeptList, earlier: list[KeptList]) -> None:
        self._put(f"lms/templates/{lms}", latest)
        self._put(f"lms/earlier-templates-{lms}", earlier)

    def sections(self, identities: Identities) -> dict[str, str]:
        """The part of the class that each student was listed in."""
        sections: dict[str, str] = self._get("lms/sections", dict[str, str]) or {}
        return {identities.current_id(student): section for student, section in sections.items()}

    def keep_sections(self, sections: Mapping[str, str]) -> None:
        self._put("lms/sections", sections)

    def sent(self, destination: str, assignment: str) -> Sent:
        sent: Sent = self._get(f"lms/sent/{destination}/{assignment}", Sent) or Sent()
        return sent

    def keep_sent(self, destination: str, assignment: str, sent: Sent) -> None:
        self._put(f"lms/sent/{destination}/{assignment}", sent)

    def worksheets(self) -> list[KeptList]:
        """The newest first."""
        return list(reversed(self._worksheets().values()))

    def keep_worksheet(self, new: KeptList) -> None:
        """Store a Moodle worksheet, in place of an earlier download of the same one."""
        stored = self._worksheets()
        number = next((n for n, old in stored.items() if old.participants & new.participants), f"{len(stored):06}")
        if old := stored.get(number):
            new.assignment, new.timezone = new.assignment or old.assignment, new.timezone or old.timezone
            if old.assignment and old.assignment != new.assignment:
                self._put(f"{_TIES}{number}/{old.assignment}", False)
        if new.assignment:
            self._put(f"{_TIES}{number}/{new.assignment}", True)
        self._put(_WORKSHEETS + number, new)

    def worksheet_for(self, assignment: str) -> KeptList | None:
        """The assignment's own, or else the newest that no other assignment has used."""
        worksheets = self.worksheets()
        return next((kept for owner in (assignment, "") for kept in worksheets if kept.assignment == owner), None)

    def groups(self, assignment: str) -> dict[str, str]:
        """Each student's group: as it was for this assignment, or else as it is now."""
        own: dict[str, str] | None = self._get(f"lms/groups/{assignment}", dict[str, str])
        return own or self._get("lms/groups/", dict[str, str]) or {}

    def keep_groups(self, assignment: str, groups: Mapping[str, str]) -> None:
        self._put(f"lms/groups/{assignment}", groups)

    def download(self, assignment: str, identities: Identities) -> KeptDownload:
        kept: KeptDownload = self._get(_DOWNLOADS + assignment, KeptDownload) or KeptDownload()
        kept.filings = [replace(each, student=identities.current_id(each.student)) for each in kept.filings]
        return kept

    def keep_download(self, assignment: str, kept: KeptDownload) -> None:
        self._put(_DOWNLOADS + assignment, kept)

    def downloaded(self) -> list[str]:
        return [key.removeprefix(_DOWNLOADS) for key in self._book.documents.keys(_DOWNLOADS)]

    def withdraw_misfiled(
        self, assignment: str, kept: KeptDownload, owners: Mapping[Key, Collection[str]]
    ) -> list[str]:
        """Takes back the attempts that have turned out to be someone else's, and returns from whom."""
        wrong = {filing for filing in kept.filings if filing.student not in owners.get(filing.key, [filing.student])}
        kept.filings = [filing for filing in kept.filings if filing not in wrong]
        times = {(filing.student, filing.submitted_at) for filing in wrong}
        students = sorted({filing.student for filing in wrong})
        attempts = [a for theirs in self._book.attempts.of(assignment, students).values() for a in theirs]
        if misfiled := [attempt for attempt in attempts if (attempt.student, attempt.submitted_at) in times]:
            self._book.attempts.withdraw(assignment, misfiled, why="the LMS's files were someone else's")
        known = filter(None, map(self._book.students.get, students))
        # An id that only these files gave rise to, such as a group's, stands for nobody.
        self._book.students.put([replace(student, enrolled=False) for student in known if not student.on_roster])
        return students

    def _worksheets(self) -> dict[str, KeptList]:
        """By number, oldest first, each under its assignment's present name."""
        keys = self._book.documents.keys
        stored = {key.removeprefix(_WORKSHEETS): self._get(key, KeptList) for key in keys(_WORKSHEETS)}
        for key in keys(_TIES):
            number, _, assignment = key.removeprefix(_TIES).partition("/")
            if number in stored and self._get(key, bool):
                stored[number].assignment = assignment
        return stored

    def _get(self, key: str, kind: Any) -> Any:
        data = self._book.documents.get(key)
        return None if data is None else msgpack.decode(data, type=kind)

    def _put(self, key: str, value: object) -> None:
        self._book.documents.put(key, msgpack.encode(value))
