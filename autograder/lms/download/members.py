"""Recognising a bulk download by the names of its files."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from autograder.errors import AutograderError, UnclearSubmission
from autograder.intake.files.archives import Archive
from autograder.intake.files.limits import is_clutter
from autograder.lms import blackboard, brightspace
from autograder.lms.formats import ENTRY_READERS
from autograder.lms.model import DownloadEntry
from autograder.lms.roster.identities import Identities

MAX_NAME_LENGTH = 1000
_SAMPLE = 200  # names that decide whose download it is


@dataclass
class Members:
    lms: str
    entries: dict[str, DownloadEntry]  # by name in the zip
    strays: list[str]
    title: str = ""
    index: str = ""  # the name in the zip of Brightspace's index


def recognise(archive: Archive, assignment: str, identities: Identities) -> Members:
    names = {name: name for name in archive.names if len(name) <= MAX_NAME_LENGTH}
    found = _as_download(names)
    # Unpacking a download and zipping it again puts it inside a folder.
    while found is None and (inner := _unwrapped(names)):
        found = _as_download(inner)
        if found is None and _is_one_student(inner, assignment):
            break
        names = inner
    found = found or _as_folders(names, assignment)
    found.strays += [name[:80] for name in archive.names if len(name) > MAX_NAME_LENGTH]
    if found.lms == "blackboard":
        _split_usernames(found, archive, identities)
    return found


def refuse_download_as_folder(folder: Path) -> None:
    """Read as a folder of submissions, a download's file names would become students."""
    entries = [entry for entry in folder.iterdir() if entry.name[0] != "." and not is_clutter(entry.name)]
    if len(entries) == 1 and entries[0].suffix.lower() == ".zip" and entries[0].is_file():
        with suppress(UnclearSubmission), Archive(entries[0], entries[0].name) as archive:
            found = _as_download({name: name for name in archive.names if len(name) <= MAX_NAME_LENGTH})
            if found and len({entry.key for entry in found.entries.values()}) > 1:
                raise AutograderError(f"{entries[0]} is a whole class's download. Name it instead of its folder.")
    found = _as_download({entry.name: entry.name + "/file" * entry.is_dir() for entry in entries})
    # Canvas makes no folders, and its names are loose enough to fit a student's own.
    if found and not (found.lms == "canvas" and any((folder / name).is_dir() for name in found.entries)):
        raise AutograderError(
            f"{folder} looks like an unpacked {found.lms.title()} download, whose file names are not students' ids. "
            "Name the zip, or zip this folder again. If it is no download, put each student's work in <student>/."
        )


def _as_download(names: dict[str, str]) -> Members | None:
    index = next((name for name, path in names.items() if path == brightspace.INDEX), "")
    paths = {name: path for name, path in names.items() if name != index}
    sample = list(paths.values())[:: len(paths) // _SAMPLE + 1]
    for lms, read in ENTRY_READERS.items():
        if sample and 2 * sum(read(path) is not None for path in sample) >= len(sample):
            entries = {name: entry for name, path in paths.items() if (entry := read(path))}
            return Members(lms, entries, [name for name in paths if name not in entries], index=index)
    return None


def _unwrapped(names: dict[str, str]) -> dict[str, str]:
    tops = {path.partition("/")[:2] for path in names.values()}
    wrapped = len(tops) == 1 and tops.pop()[1] and all(path.count("/") < 30 for path in names.values())
    return {name: path.partition("/")[2] for name, path in names.items()} if wrapped else {}


def _is_one_student(inner: dict[str, str], assignment: str) -> bool:
    """Whether the only folder is a student's own, rather than one round the class."""
    tops = {path.partition("/")[0] for path in inner.values()}
    return (
        len(inner) == 1 and "/" not in next(iter(inner.values())) or assignment in {PurePosixPath(t).stem for t in tops}
    )


def _as_folders(names: dict[str, str], assignment: str) -> Members:
    """<student>/<assignment>/..., <student>/... or <student>.ipynb, as in a folder of submissions."""
    split = {name: path.split("/") for name, path in names.items()}
    own = {name for name, parts in split.items() if len(parts) > 2 and parts[1].casefold() == assignment.casefold()}
    with_own = {split[name][0] for name in own}
    found = Members("folders", {}, [])
    for name, (student, *inside) in split.items():
        if not inside and student.lower().endswith((".ipynb", ".py", ".zip")):
            student, inside = PurePosixPath(student).stem, [student]
        elif name in own:
            inside = inside[1:]
        elif inside and (student in with_own or (own and len(inside) > 1)):
            continue  # another assignment's
        if inside and not student.startswith("."):
            found.entries[name] = DownloadEntry("", ("username", student), "", "/".join(inside))
        else:
            found.strays.append(name)
    return found


def _split_usernames(found: Members, archive: Archive, identities: Identities) -> None:
    """Blackboard joins title and username with an underscore, which either may hold. A download has one title."""
    named: dict[str, tuple[str, str]] = {}
    for name, entry in found.entries.items():
        if not entry.file and entry.key[1] not in named:
            with suppress(UnclearSubmission):
                owner = blackboard.receipt_owner(archive.read({name: "receipt"})["receipt"])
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
