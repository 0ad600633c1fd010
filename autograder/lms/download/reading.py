"""A zip of a whole class's submissions, as an LMS hands it out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from autograder.errors import AutograderError, Message, UnclearSubmission
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Student
from autograder.intake.files import timestamps
from autograder.intake.files.archives import Archive
from autograder.intake.model import Submission
from autograder.lms import canvas, moodle
from autograder.lms.download.dates import local_time
from autograder.lms.download.members import recognise
from autograder.lms.download.owners import OWNERS, Owner
from autograder.lms.kept import Filing, Kept
from autograder.lms.model import DownloadEntry, Key
from autograder.lms.roster.identities import Identities, token
from autograder.lms.roster.importing import how_to_settle, namesake


@dataclass
class DownloadedAttempt:
    student: str
    members: dict[str, str]  # from the name in the zip to the name that it was handed in under
    entry: DownloadEntry
    clock: datetime | None  # the time as the download gives it, without a zone
    submitted_at: datetime | None = None
    late: bool | None = None
    group: str = ""
    draft: bool = False
    problem: str = ""


@contextmanager
def open_download(
    file: Path, assignment: str, book: Gradebook, *, timezone: tzinfo | None = None, expected: Collection[str] = ()
) -> Iterator[Download]:
    """Reads the names and stores nothing. `timezone` is the downloader's; `expected` names the assignment's files."""
    with Archive(file, str(file)) as archive:
        yield Download(archive, assignment, book, timezone, expected)


class Download:
    """`unmatched`, `namesakes` and `notes` are sentences for the instructor. The first two mean work left ungraded."""

    def __init__(
        self, archive: Archive, assignment: str, book: Gradebook, zone: tzinfo | None, expected: Collection[str]
    ) -> None:
        self._archive, self._assignment = archive, assignment
        self._identities = Identities(book)
        self._members = recognise(archive, assignment, self._identities)
        self.lms = self._members.lms
        if not self._members.entries:
            raise AutograderError(
                f"{archive.name} holds no submissions. Give the zip as the LMS made it, or one with a folder a student."
            )
        self._owners = OWNERS[self.lms](self._identities, Kept(book), assignment, self._members.entries.values())
        self._placed: dict[Key, Owner] = {}
        self._maybe: set[str] = set()  # students who may be an unsettled namesake
        self._unknown = 0
        self.attempts: list[DownloadedAttempt] = []
        self.namesakes: list[str] = []
        self.notes: list[str] = []
        self.unmatched = [f"{name} is not named as a student's file is." for name in self._members.strays]
        for entries in self._parties():
            self._place(entries, expected)
        self.attempts.sort(key=lambda attempt: (attempt.student, attempt.clock or datetime.min))
        self._date(zone)
        self._remark()

    def read(self, attempt: DownloadedAttempt) -> Submission:
        """Thread-safe. What cannot be taken in becomes the submission's `problem`."""
        submission = Submission(attempt.student, {}, attempt.submitted_at, attempt.problem)
        try:
            submission.files = self._archive.read(attempt.members)
            if self.lms == "folders":  # in an LMS's download, such a file is the student's own
                submission.submitted_at = timestamps.read_timestamp(submission.files.pop(timestamps.FILE_NAME, b""))
        except UnclearSubmission as error:
            submission.problem = str(error)
        return submission

    def record(self, book: Gradebook) -> None:
        """Keep who is who, and what a feedback zip needs. Call it before storing the attempts."""
        kept, placed = Kept(book), self._placed
        with book.database.write():
            new = {owner.students[0]: owner.new for owner in placed.values() if owner.new}
            book.students.put(Student(id, person.first_name, person.last_name) for id, person in new.items())
            download = kept.download(self._assignment, self._identities)
            download.namesakes, download.unmatched = frozenset(self._maybe), self._unknown
            authors = frozenset(student for owner in placed.values() for student in owner.students)
            download.without_files = authors - {attempt.student for attempt in self.attempts}
            if self.lms == "folders":
                kept.keep_download(self._assignment, download)
                return
            book.students.set_aliases({key: o.students[0] for key, o in placed.items() if o.new or o.by_name})
            for worksheet in self._owners.worksheets:
                worksheet.assignment = self._assignment
                kept.keep_worksheet(worksheet)
            if self._owners.groups and any(len(owner.students) > 1 for owner in placed.values()):
                kept.keep_groups(self._assignment, self._owners.groups)
            if wrong := kept.withdraw_misfiled(self._assignment, download, {k: o.students for k, o in placed.items()}):
                self.notes.append(f"Took back work that is now known to be someone else's from {', '.join(wrong)}.")
            filings = [Filing(a.student, a.entry.key, a.entry.attempt, a.submitted_at, a.group) for a in self.attempts]
            download.filings = list({(f.student, f.key, f.attempt): f for f in download.filings + filings}.values())
            download.lms, download.title = self.lms, self._members.title
            if index := self._members.index:
                with suppress(UnclearSubmission):
                    download.index = self._archive.read({index: "index"})["index"]
            kept.keep_download(self._assignment, download)

    def _parties(self) -> Iterator[dict[str, DownloadEntry]]:
        """The files of each student or group."""
        parties: dict[tuple[Key, str], dict[str, DownloadEntry]] = defaultdict(dict)
        for name, written in self._members.entries.items():
            if entry := self._owners.reading(written):
                parties[entry.key, entry.owner][name] = entry
            else:
                self.unmatched.append(f"{name} holds two students' numbers. Take the wrong one out of its name.")
        yield from parties.values()

    def _place(self, entries: dict[str, DownloadEntry], expected: Collection[str]) -> None:
        name, first = next(iter(entries.items()))
        owner = self._owners.of(first)
        files = name + f" and {len(entries) - 1} more" * (len(entries) > 1)
        if owner.is_test:
            self.notes.append(f"Skipped the test student's {files}.")
        elif owner.candidates:
            self._maybe.update(owner.candidates)
            self.namesakes.append(namesake(f"The author of {files}", token(first.key), owner.candidates))
        elif not owner.students:
            self._unknown += 1
            advice = f"{self._owners.advice} {how_to_settle(token(first.key))}"
            self.unmatched.append(f"Nobody on the class list matches {files}. {advice}")
        else:
            self._placed[first.key] = owner
            self._add(owner, entries, expected)

    def _add(self, owner: Owner, entries: dict[str, DownloadEntry], expected: Collection[str]) -> None:
        attempts: dict[str, dict[str, DownloadEntry]] = defaultdict(dict)
        for name, entry in entries.items():
            if entry.file:
                attempts[entry.attempt][name] = entry
        if not attempts:
            self.notes.append(f"{', '.join(owner.students)} handed in text or a link, but no file.")
        for files in attempts.values():
            entry = next(iter(files.values()))
            members = {name: each.file for name, each in files.items()}
            if self.lms == "canvas":
                original = canvas.original_names(members.values(), expected)
                members = {name: original[file] for name, file in members.items()}
            problem = ""
            if len(set(members.values())) < len(members):
                problem = f"{self._archive.name} holds two of their files under one name. Keep the one to grade."
            elif len(attempts) > 1 and not all(each.time for each in entries.values()):
                problem = f"The date in {entry.attempt!r} cannot be read, so which attempt came last is unknown."
            for student in owner.students:
                attempt = DownloadedAttempt(
                    student, members, entry, entry.time, None, entry.late, owner.group, problem=problem
                )
                if row := owner.rows.get(student):
                    attempt.clock, attempt.draft = local_time(row["submitted"]), moodle.is_draft(row)
                    attempt.late = True if re.search(r"\blate\b", row["status"]) else None
                self.attempts.append(attempt)

    def _date(self, zone: tzinfo | None) -> None:
        for attempt in self.attempts:
            if attempt.clock and zone:  # of an hour that the clocks repeat, this takes the earlier
                attempt.submitted_at = attempt.clock.replace(tzinfo=zone).astimezone(UTC)
        undated = sorted({attempt.student for attempt in self.attempts if not attempt.clock})
        if zone is None and any(attempt.clock for attempt in self.attempts):
            self.notes.append(
                Message(
                    "The download's times have no zone, so they were left out.",
                    f"To take them in, run `autograder deadline {self._assignment} --timezone ZONE` and grade again.",
                    browser="To take them in, set the time zone under “Deadline” and grade the zip again.",
                )
            )
        if self.lms == "canvas":
            late = sorted({attempt.student for attempt in self.attempts if attempt.late})
            self.notes.append(
                "A Canvas zip has no times, so no late penalty can be computed; `autograder canvas pull` gets them. "
                f"Canvas marks as late: {', '.join(late) or 'nobody'}."
            )
        elif self.lms == "moodle" and not self._owners.worksheets:
            self.notes.append(f"A Moodle zip has no times, so lateness is unknown. {self._owners.advice}")
        elif undated and self.lms != "folders":
            self.notes.append(f"No time of submission can be read, so lateness is unknown, for {', '.join(undated)}.")

    def _remark(self) -> None:
        owners = self._placed.values()
        if drafts := sorted({attempt.student for attempt in self.attempts if attempt.draft}):
            self.notes.append(f"Graded although Moodle calls it a draft: {', '.join(drafts)}.")
        alone = [f"{o.group} ({o.students[0]})" for o in owners if o.group and o.students[0] not in self._owners.groups]
        if alone and self.lms == "canvas":
            self.notes.append(
                f"These look like groups, of which a Canvas zip names only one member: {', '.join(alone)}. "
                "To grade all members, read a class list that has a Group column, or use `autograder canvas pull`."
            )
        if new := [owner.students[0] for owner in owners if owner.new]:
            if self._identities.has_roster:
                self.notes.append(f"Not on the class list, but graded: {', '.join(new)}.")
            elif self.lms != "folders":
                self.notes.append(
                    Message(
                        "Students' ids come from the download until a class list is read.",
                        "`autograder roster FILE` reads one.",
                        browser="Read one under “People”.",
                    )
                )
