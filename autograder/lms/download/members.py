"""Recognising a download by the names of its files, and sorting them by author."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

from autograder.errors import UnclearSubmission
from autograder.intake.files import timestamps
from autograder.intake.files.limits import is_clutter
from autograder.intake.files.names import PRINTOUTS, is_handed_in, split_extensions
from autograder.intake.files.students import NOT_A_SUBMISSION, SUBMITTED, StudentFiles, is_named_as, sort_by_student
from autograder.intake.files.tree import FileTree, Listing
from autograder.lms import blackboard, brightspace
from autograder.lms.download import classroom, gradescope, ilias
from autograder.lms.download.owners import FOLDERS, GITHUB, students_called
from autograder.lms.formats import ENTRY_READERS
from autograder.lms.model import DownloadEntry, Key, Person
from autograder.lms.roster.identities import Identities
from autograder.lms.tables.reading import squash

MAX_NAME_LENGTH = 1000
_SAMPLE = 200  # names that decide which LMS's download it is
_WRAPPER = re.compile(
    r"all|class|students|(.*[\W_])?(submissions|submitted|downloads?|abgaben)([\W_].*)?", re.IGNORECASE
)
_WITHOUT_FOLDERS = ("canvas", "blackboard")  # their names are loose enough to fit a student's own folder


@dataclass
class Sought:
    """The assignment whose submissions are looked for."""

    name: str
    title: str = ""
    files: Collection[str] = ()  # the names of its notebooks and editable files
    others: Collection[str] | None = None  # the course's other assignments, where they are known
    teams: Collection[str] = ()  # the names of its teams, which a folder can bear instead of a student's
    former_names: Collection[str] = ()

    @property
    def names(self) -> list[str]:
        return [self.name, *self.former_names]


@dataclass
class Members:
    """Each file of a download is in `entries`, `students`, `strays` or `left_out`, or is the LMS's own index."""

    lms: str
    entries: dict[str, DownloadEntry] = field(default_factory=dict)  # by name in the download
    students: dict[Key, StudentFiles] = field(default_factory=dict)  # instead of entries, where no LMS named the files
    authors: dict[Key, list[Person]] = field(default_factory=dict)  # for an entry's key, where the download lists them
    strays: list[str] = field(default_factory=list)  # they may be somebody's work
    left_out: dict[str, list[str]] = field(default_factory=dict)  # they are not; by the reason
    title: str = ""
    index: str = ""  # the name in the download of Brightspace's index
    has_clones: bool = False  # some folders are GitHub Classroom's repositories


def recognise(tree: FileTree, sought: Sought, identities: Identities) -> Members:
    """Unpacking a download and zipping it again puts it inside a folder, so such wrappers are looked through."""
    levels = [tree.listing()]
    found = _as_download(tree, levels[0], identities)
    while not found and (inner := _only_folder(levels[-1], identities)):
        levels.append(inner)
        found = _as_download(tree, inner, identities)
        # The only folder may be one student's, some of whose files happen to be named as an LMS names them.
        if found and found.strays and len({entry.key for entry in found.entries.values()}) < 2:
            found = None
    depth = len(levels) - 1
    if not found:
        depth = _level_of_students(levels, sought, identities)
        found = _as_folders(tree, levels[depth], sought, identities)
    if beside := [name for level in levels[:depth] for path, name in level.files.items() if _is_beside(path)]:
        found.left_out.setdefault(NOT_A_SUBMISSION, []).extend(beside)
    if found.lms == "blackboard":
        _split_usernames(found, tree, identities)
    return found


def _is_beside(path: str) -> bool:
    """Whether a file in a wrapper lies outside the one folder that was looked into."""
    return ("/" not in path and path[0] != ".") or path.startswith(f"{ilias.PEER_FEEDBACK}/to_")


def _visible(listing: Listing) -> dict[str, Listing | None]:
    """What lies in a folder and may be somebody's work."""
    return {
        name: inside
        for name, inside in listing.children.items()
        if name[:1] != "." and not is_clutter(name) and (inside is not None or is_handed_in(name))
    }


def _only_folder(listing: Listing, identities: Identities) -> Listing | None:
    """The one folder that holds everything, unless it is a known student's."""
    found = _visible(listing)
    if not found.keys().isdisjoint(ilias.FOLDER_NAMES):
        found.pop(ilias.PEER_FEEDBACK, None)
    visible = list(found.values())
    inner = visible[0] if len(visible) == 1 else None
    return inner if inner and not students_called(identities, inner.title) else None


def _level_of_students(levels: list[Listing], sought: Sought, identities: Identities) -> int:
    """Of folders that each hold only the next: the one whose files and folders are named after students.

    A lone folder is a student's, unless its name or what lies in it shows that it is wrapped round the class.
    """
    for depth, inner in enumerate(levels[1:]):
        if levels[depth].title == SUBMITTED != inner.title:
            return depth
        if not (_WRAPPER.fullmatch(inner.title) or is_named_as(inner.title, *sought.names)):
            submitted = [at for at, level in enumerate(levels) if at > depth and level.title == SUBMITTED]
            return (
                submitted[-1]
                if submitted
                else len(levels) - 1
                if _is_a_class(levels[-1], sought, identities)
                else depth
            )
    return len(levels) - 1


def _is_a_class(level: Listing, sought: Sought, identities: Identities) -> bool:
    """As opposed to one student's folder, whose contents are named after the assignment or are of several kinds."""
    visible = _visible(level)
    stems = {name: split_extensions(name)[0] if inside is None else name for name, inside in visible.items()}
    if any(students_called(identities, stem) for stem in stems.values()):
        return True
    ours = [*sought.names, *(sought.others or ()), *(split_extensions(name)[0] for name in sought.files)]
    if timestamps.FILE_NAME in level.files or any(is_named_as(s, name) for s in stems.values() for name in ours):
        return False
    beside_work = (*PRINTOUTS, ".py") if any(".ipynb" in path for path in level.files) else PRINTOUTS
    with_work = {
        stems[name]
        for name, inside in visible.items()
        for path in (inside.files if inside else [name])
        if is_handed_in(path) and not path.lower().endswith(beside_work)
    }
    return len(with_work) >= (2 if all(visible.values()) else 3)


def _as_download(tree: FileTree, listing: Listing, identities: Identities) -> Members | None:
    if gradescope.METADATA in listing.files and any(map(gradescope.SUBMISSION.fullmatch, listing.children)):
        return _as_gradescope(tree, listing)
    visible = _visible(listing)
    # Each file or folder at the top has one vote, so that one student's many files decide nothing.
    tops = [name if inside is None else f"{name}/file" for name, inside in visible.items()]
    tops += [name for name in listing.children if name not in visible and name in listing.files]
    sample = tops[:: len(tops) // _SAMPLE + 1]
    readings = {lms: {path: entry for path in sample if (entry := _entry(lms, path))} for lms in ENTRY_READERS}

    def fit(lms: str) -> tuple[int, int, int]:
        keys = {entry.key for entry in readings[lms].values()}
        return len(readings[lms]), sum(key in identities.aliases for key in keys), len(keys)

    lms = max(readings, key=fit)
    unexplained = sum(path not in readings[lms] and path.partition("/")[0] in visible for path in sample)
    if len(readings[lms]) <= unexplained:
        authors = ilias.authors(listing, identities)
        return _as_ilias(listing, authors) if 2 * len(authors) > len(visible) else None
    found = Members(lms, index=listing.files.get(brightspace.INDEX, ""))
    for path, name in listing.files.items():
        if entry := _entry(lms, path):
            found.entries[name] = entry
        elif name != found.index and path[0] != ".":
            found.strays.append(name[:MAX_NAME_LENGTH])
    return found


def _entry(lms: str, path: str) -> DownloadEntry | None:
    if len(path) > MAX_NAME_LENGTH or (lms in _WITHOUT_FOLDERS and "/" in path):
        return None
    return ENTRY_READERS[lms](path)


def _as_gradescope(tree: FileTree, listing: Listing) -> Members:
    submissions = gradescope.read_metadata(tree.read_one(listing.files[gradescope.METADATA]), tree.name)
    found = Members("gradescope")
    for path, name in listing.files.items():
        top, _, inside = path.partition("/")
        people, time = submissions.get(top, ([], None))
        if people:
            found.authors["submission", top] = people
            found.entries[name] = DownloadEntry("", ("submission", top), top, inside or top, time)
        elif path != gradescope.METADATA and path[0] != ".":
            found.strays.append(name)
    return found


def _as_ilias(listing: Listing, authors: dict[str, list[Person]]) -> Members:
    found = Members("ilias")
    for path, name in listing.files.items():
        top, _, inside = path.partition("/")
        if top in authors:
            file, late = ilias.as_handed_in(inside, top)
            found.authors["submission", top] = authors[top]
            found.entries[name] = DownloadEntry("", ("submission", top), "", file, late=late)
        elif inside or is_handed_in(path):
            found.strays.append(name)
        elif path[0] != ".":
            found.left_out.setdefault(NOT_A_SUBMISSION, []).append(name)
    return found


def _as_folders(tree: FileTree, listing: Listing, sought: Sought, identities: Identities) -> Members:
    """<student>/<assignment>/..., <student>/..., <student>.ipynb, or GitHub Classroom's <assignment>-<account>/..."""

    teams = {squash(team): team for team in sought.teams if squash(team)}

    def known(label: str) -> str | None:
        found = students_called(identities, label)
        return found[0] if len(found) == 1 else None if found else teams.get(squash(label))

    titles = [title for title in (*sought.names, sought.title) if title]
    accounts = classroom.accounts(listing, titles, lambda label: bool(students_called(identities, label)))

    def identify(label: str) -> str | None:
        if label in accounts:
            return known(accounts[label]) or accounts[label]
        return next(
            filter(None, map(known, [label, *(_without_assignment(label, name) for name in sought.names)])), None
        )

    files = sort_by_student(tree, listing, sought.name, sought.others, identify, accounts, sought.former_names)
    on_github = set(accounts.values()).difference(sought.teams)
    students = {(GITHUB if label in on_github else "username", label): own for label, own in files.students.items()}
    return Members(FOLDERS, students=students, left_out=files.left_out, has_clones=bool(accounts))


def _without_assignment(label: str, assignment: str) -> str:
    """`ada` for `ada_ps1` or `PS1 ada`."""
    folded, name = label.casefold(), assignment.casefold()
    for separator in "_- .":
        if folded.startswith(name + separator):
            return label[len(name) + 1 :]
        if folded.endswith(separator + name):
            return label[: -len(name) - 1]
    return label


def _split_usernames(found: Members, tree: FileTree, identities: Identities) -> None:
    """Blackboard joins title and username with an underscore, which either may hold. A download has one title."""
    named: dict[str, tuple[str, str]] = {}
    for name, entry in found.entries.items():
        if not entry.file and entry.key[1] not in named:
            with suppress(UnclearSubmission):
                owner = blackboard.receipt_owner(tree.read_one(name))
                if owner and entry.key[1].endswith(f"_{owner[1]}"):
                    named[entry.key[1]] = owner
    joined = sorted({entry.key[1] for entry in found.entries.values()})
    votes = Counter(who[: -len(username) - 1] for who, (_, username) in named.items())
    cuts = [(who[:at], who[at + 1 :]) for who in joined for at, letter in enumerate(who) if letter == "_"]
    votes = votes or Counter(title for title, username in cuts if identities.with_handle(username))
    found.title = max(votes, key=lambda title: (votes[title], -len(title)), default="")
    found.title = found.title or os.path.commonprefix(joined).rpartition("_")[0]
    for name, entry in list(found.entries.items()):
        who = entry.key[1]
        if who.startswith(f"{found.title}_"):
            key = ("username", who[len(found.title) + 1 :])
            found.entries[name] = replace(entry, owner=named.get(who, ("",))[0], key=key)
        else:
            del found.entries[name]
            found.strays.append(name)
