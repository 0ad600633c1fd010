"""Reading a whole class's submissions from a zip or a folder, as attempts with their authors and times."""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path

from autograder.course.model import Files
from autograder.errors import AutograderError, UnclearSubmission, joined
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn, Student
from autograder.intake.files.archives import Archive
from autograder.intake.files.checkpoints import checkpoint_of
from autograder.intake.files.folders import DiskFolder, storable
from autograder.intake.files.limits import listed
from autograder.intake.files.names import file_name, split_extensions
from autograder.intake.files.students import StudentFiles, read_files
from autograder.intake.files.tree import FileTree
from autograder.intake.model import Submission
from autograder.lms import canvas, moodle
from autograder.lms.download import notes
from autograder.lms.download.attempt import DownloadedAttempt
from autograder.lms.download.dates import local_time
from autograder.lms.download.members import Members, Sought, recognise
from autograder.lms.download.owners import FOLDERS, OWNERS, Owner
from autograder.lms.due_dates import store_moodle_due_dates, unreadable_dates
from autograder.lms.kept import Filing, Kept, KeptDownload
from autograder.lms.model import DownloadEntry, Key
from autograder.lms.roster.identities import Identities, token
from autograder.lms.roster.importing import how_to_settle, namesake

TEXT_ENTRY = "text entry.html"  # the name under which text or a link is stored, where no file was handed in


@contextmanager
def open_download(source: Path, sought: Sought, book: Gradebook, timezone: tzinfo | None = None) -> Iterator[Download]:
    """Reads the names in a zip or a folder, and stores nothing. `timezone` is that of whoever downloaded it."""
    with DiskFolder(source) if source.is_dir() else Archive(source, storable(str(source))) as tree:
        identities = Identities(book)
        members = recognise(tree, sought, identities)
        if source.is_dir():
            _refuse_download_inside(tree, members, sought, identities)
        elif not members.entries and not members.students:
            raise AutograderError(
                f"{tree.name} holds no submissions to {sought.name}.",
                "Give the zip as the LMS made it, or one with a folder for each student.",
            )
        yield Download(tree, storable(str(source.resolve())), members, sought, identities, Kept(book), timezone)


def _refuse_download_inside(tree: FileTree, members: Members, sought: Sought, identities: Identities) -> None:
    """A whole class's zip in a folder would otherwise be graded as one student's."""
    names = [name for files in members.students.values() for name in files.members]
    if len(names) == 1 and names[0].lower().endswith(".zip"):
        with suppress(UnclearSubmission), Archive(tree.read_one(names[0]), names[0]) as archive:
            if len({entry.key for entry in recognise(archive, sought, identities).entries.values()}) > 1:
                raise AutograderError(
                    f"{tree.name}/{names[0]} is a whole class's download.", "Name it instead of its folder."
                )


def _folder(path: str) -> str:
    return path.removesuffix(file_name(path))


class Download:
    """`unmatched`, `namesakes` and `notes` are sentences for the instructor. The first two mean work left ungraded."""

    def __init__(
        self,
        tree: FileTree,
        source: str,
        members: Members,
        sought: Sought,
        identities: Identities,
        kept: Kept,
        zone: tzinfo | None,
    ) -> None:
        self._tree, self.source, self._members, self._identities = tree, source, members, identities
        self._assignment, self._expected = sought.name, sought.files
        self.lms, self.is_empty = members.lms, not members.entries and not members.students
        people = [person for authors in members.authors.values() for person in authors]
        named = [DownloadEntry(person.name, next(iter(person.keys.items())), "", "") for person in people]
        self._owners = OWNERS[self.lms](identities, kept, sought.name, named or members.entries.values())
        self._placed: dict[Key, Owner] = {}
        self._unplaced: dict[str, list[str]] = {}  # each author whom we cannot name, with who they may be
        self.attempts: list[DownloadedAttempt] = []
        self.namesakes: list[str] = []
        self.notes: list[str] = []
        self.unmatched = [f"{name} is not named as a student's file is." for name in members.strays]
        for entries in self._parties():
            self._add_party(entries)
        for key, files in members.students.items():
            self._add_folder(key, files)
        self.attempts.sort(key=lambda attempt: (attempt.student, attempt.clock.isoformat() if attempt.clock else ""))
        self._hold_if_order_is_unknown()
        self._zone = zone
        self._date(zone)
        self._compare_with(kept.download(sought.name, identities).filings)
        self.notes += notes.about_times(sought.name, members, self._owners, self.attempts)
        self.notes += notes.about_files(members, self.attempts)
        self.notes += notes.about_authors(members, self._owners, self._placed)

    def marks(self) -> set[str]:
        """Any of these tells that it was read before: a digest of its files' dates, and a folder's place."""
        digest = hashlib.sha256(ascii(self._tree.dated_listing()).encode()).hexdigest()[:16]
        return {digest, self.source} if isinstance(self._tree, DiskFolder) else {digest}

    def read(self, attempt: DownloadedAttempt) -> Submission:
        """Thread-safe. What cannot be taken in becomes the submission's `problem`."""
        submission = read_files(self._tree, attempt.student, StudentFiles(attempt.members, attempt.stamps))
        submission.submitted_at = submission.submitted_at or attempt.submitted_at
        submission.problem = submission.problem or attempt.problem
        return submission

    def checkpoints(self, attempt: DownloadedAttempt) -> Files:
        """Jupyter's checkpoints beside the attempt's files. In a folder that others share, only those of its own."""
        if not self._checkpoints:
            return {}
        wanted = {}
        for folder, place in {_folder(name): _folder(path) for name, path in attempt.members.items()}.items():
            for name in self._checkpoints.get(folder, ()):
                if len(self._authors_in[folder]) == 1 or checkpoint_of(name) in attempt.members:
                    wanted[name] = place + name.removeprefix(folder)
        with suppress(UnclearSubmission):
            return self._tree.read(wanted)
        return {}

    @cached_property
    def _checkpoints(self) -> dict[str, list[str]]:
        """By the folder of the files that they were made from."""
        found = defaultdict(list)
        for name in self._tree.checkpoints:
            found[_folder(checkpoint_of(name) or "")].append(name)
        return found

    @cached_property
    def _authors_in(self) -> dict[str, set[str]]:
        """The submissions with files in each folder, each by its first file, since a group's members share one."""
        found = defaultdict(set)
        for attempt in self.attempts:
            first = min(attempt.members, default="")
            for name in attempt.members:
                found[_folder(name)].add(first)
        return found

    def hand_in(self, attempt: DownloadedAttempt, book: Gradebook) -> HandIn:
        """The attempt as the gradebook takes it."""
        hand_in = HandIn(self.read(attempt), attempt.late, attempt.group, self.source)
        if self.lms == "moodle" and book.attempts.has_other_work_at(self._assignment, hand_in.submission):
            hand_in.submission.submitted_at = None
            self.notes.append(
                f"The worksheet has the time of other files of {attempt.student}'s, so these have no time. "
                "Download the worksheet and the zip together, and read both."
            )
        if earlier := attempt.earlier:
            hand_in.is_newest = attempt.upload > earlier.upload > 0
            if earlier.clock == attempt.filing.clock and earlier.submitted_at != attempt.filing.submitted_at:
                hand_in.misread_time = earlier.submitted_at
        return hand_in

    def record(self, book: Gradebook) -> None:
        """Keep who is who, and what a feedback zip needs. Call it before storing the attempts."""
        kept, placed = Kept(book), self._placed
        with book.database.write():
            download = kept.download(self._assignment, self._identities)
            was_unplaced = download.unplaced
            self._update_unplaced(download)
            if self.lms == FOLDERS:
                if download.unplaced != was_unplaced:
                    kept.keep_download(self._assignment, download)
                return
            new = {owner.students[0]: owner.new for owner in placed.values() if owner.new}
            book.students.put(Student(id, p.first_name, p.last_name, p.keys.get("email", "")) for id, p in new.items())
            book.students.set_aliases({key: id for id, person in new.items() for key in person.keys.items()})
            book.students.set_aliases({key: o.students[0] for key, o in placed.items() if o.new or o.by_name})
            for worksheet in self._owners.worksheets:
                worksheet.assignment, worksheet.timezone = self._assignment, str(self._zone or "")
                kept.keep_worksheet(worksheet)
                if undated := store_moodle_due_dates(book, self._assignment, worksheet.parse(), worksheet.timezone):
                    self.notes.append(unreadable_dates(undated))
            if self._owners.groups and any(len(owner.students) > 1 for owner in placed.values()):
                kept.keep_groups(self._assignment, self._owners.groups)
            if wrong := kept.withdraw_misfiled(self._assignment, download, {k: o.students for k, o in placed.items()}):
                self.notes.append(f"Took back work that is now known to be someone else's from {', '.join(wrong)}.")
            filings = download.filings + [attempt.filing for attempt in self.attempts]
            download.filings = list({(f.student, f.key, f.attempt): f for f in filings}.values())
            download.lms, download.title = self.lms, self._members.title
            if index := self._members.index:
                with suppress(UnclearSubmission):
                    download.index = self._tree.read_one(index)
            kept.keep_download(self._assignment, download)

    def _update_unplaced(self, download: KeptDownload) -> None:
        """Work without an owner is remembered until it has one, whatever a later, smaller download lacks.

        A folder can be put right by renaming or removing, so what it no longer holds is forgotten.
        """
        scope = f"{self.source}\n" if self.lms == FOLDERS else ""
        settled = {token(key) for key in self._placed}
        still = {
            author: candidates
            for author, candidates in download.unplaced.items()
            if author.rpartition("\n")[2] not in settled and not (scope and author.startswith(scope))
        }
        download.unplaced = still | {scope + author: candidates for author, candidates in self._unplaced.items()}
        download.namesakes = frozenset(student for candidates in download.unplaced.values() for student in candidates)
        download.unmatched = sum(not candidates for candidates in download.unplaced.values())
        download.without_files -= {attempt.student for attempt in self.attempts}

    def _parties(self) -> Iterator[dict[str, DownloadEntry]]:
        """The files of each student or group."""
        parties: dict[tuple[Key, str], dict[str, DownloadEntry]] = defaultdict(dict)
        for name, written in self._members.entries.items():
            if entry := self._owners.reading(written):
                parties[entry.key, entry.owner][name] = entry
            else:
                self.unmatched.append(f"{name} holds two students' numbers. Take the wrong one out of its name.")
        yield from parties.values()

    def _add_party(self, entries: dict[str, DownloadEntry]) -> None:
        first, names = next(iter(entries.values())), list(entries)
        if people := self._members.authors.get(first.key):
            team = first.key[1] if people[1:] else ""
            owners = {next(iter(p.keys.items())): replace(self._owners.of_person(p), group=team) for p in people}
        else:
            owners = {first.key: self._owners.of(first)}
        for key, owner in owners.items():
            if self._place(key, owner, names):
                self._add(owner, {name: replace(entry, key=key) for name, entry in entries.items()})

    def _add_folder(self, key: Key, files: StudentFiles) -> None:
        entry = DownloadEntry("", key, "", "")
        if self._place(key, owner := self._owners.of(entry), files.roots):
            self.attempts += [
                DownloadedAttempt(student, files.members, entry, None, group=owner.group, stamps=files.stamps)
                for student in owner.students
            ]

    def _place(self, key: Key, owner: Owner, names: list[str]) -> bool:
        """Note whose these files are. Where that is not known, say so and return False."""
        files = names[0] + f" and {len(names) - 1} more" * (len(names) > 1)
        if owner.is_test:
            self.notes.append(f"Skipped the test student's {files}.")
        elif owner.candidates:
            self._unplaced[token(key)] = owner.candidates
            self.namesakes.append(namesake(f"The author of {files}", token(key), owner.candidates))
        elif not owner.students:
            self._unplaced[token(key)] = []
            advice = joined(self._owners.advice, how_to_settle(token(key)))
            self.unmatched.append(joined(f"Nobody on the class list matches {files}.", advice))
        else:
            self._placed[key] = owner
        return bool(owner.students)

    def _add(self, owner: Owner, entries: dict[str, DownloadEntry]) -> None:
        attempts: dict[str, dict[str, DownloadEntry]] = defaultdict(dict)
        for name, entry in entries.items():
            if entry.file:
                attempts[entry.attempt][name] = entry
        if not attempts:  # it is stored all the same, so that they are held rather than missing
            name = max(entries, key=lambda name: (name.endswith(".html"), name))
            attempts[entries[name].attempt][name] = replace(entries[name], file=TEXT_ENTRY)
            self.notes.append(f"{', '.join(owner.students)} handed in text or a link, but no file.")
        for files in attempts.values():
            entry, members = next(iter(files.values())), self._names_as_handed_in(files)
            flags = [each.late for each in files.values() if each.late is not None]
            for student in owner.students:
                attempt = DownloadedAttempt(student, members, entry, entry.time, None, max(flags, default=None))
                attempt.group = owner.group
                if row := owner.rows.get(student):
                    attempt.clock, attempt.draft = local_time(row["submitted"]), moodle.is_draft(row)
                    attempt.late = True if re.search(r"\blate\b", row["status"]) else None
                self.attempts.append(attempt)

    def _names_as_handed_in(self, files: dict[str, DownloadEntry]) -> dict[str, str]:
        """Two files of one name both stay, the second as `name (2)`, and their contents decide which is graded."""
        names = [entry.file for entry in files.values()]
        if self.lms == "canvas":
            names = list(map(canvas.original_names(names, self._expected).__getitem__, names))
        members: dict[str, str] = {}
        taken = set(names)
        uses: Counter[str] = Counter()
        for member, name in zip(files, names, strict=True):
            uses[name] += 1
            unique, stem = name, split_extensions(name)[0]
            while uses[name] > 1 and unique in taken:
                unique = f"{stem} ({uses[name]}){name[len(stem) :]}"
                uses[name] += 1
            taken.add(unique)
            members[member] = unique
        return members

    def _hold_if_order_is_unknown(self) -> None:
        by_student = defaultdict(list)
        for attempt in self.attempts:
            by_student[attempt.student].append(attempt)
        for theirs in by_student.values():
            if len(theirs) > 1 and not all(attempt.clock or attempt.stamps for attempt in theirs):
                places = listed(next(iter(each.members), each.entry.key[1]) for each in theirs)
                for attempt in theirs:
                    attempt.problem = (
                        f"No time can be read for each of {places}, so which attempt came last is unknown. "
                        "Remove those that should not count, and grade again."
                    )

    def _compare_with(self, filings: list[Filing]) -> None:
        """Link each attempt to what earlier downloads said. A Canvas zip has no times, but shows that it is older."""
        earlier = {(filing.student, filing.key, filing.attempt): filing for filing in filings}
        current, outdated = list[DownloadedAttempt](), list[DownloadedAttempt]()
        for attempt in self.attempts:
            attempt.earlier = earlier.get((attempt.student, attempt.entry.key, attempt.entry.attempt))
            (outdated if attempt.earlier and 0 < attempt.upload < attempt.earlier.upload else current).append(attempt)
        if outdated:
            students = listed(attempt.student for attempt in outdated)
            self.notes.append(f"Left out, since an earlier download had newer work of theirs: {students}.")
            self.attempts = current

    def _date(self, zone: tzinfo | None) -> None:
        for attempt in self.attempts:
            if attempt.clock and (own_zone := attempt.clock.tzinfo or zone):
                # Of an hour that the clocks repeat, this takes the earlier.
                attempt.submitted_at = attempt.clock.replace(tzinfo=own_zone).astimezone(UTC)
