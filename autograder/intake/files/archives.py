"""Zip files, read into memory within the limits. Nothing is extracted to disk."""

from __future__ import annotations

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from autograder.course.model import Files
from autograder.errors import UnclearSubmission
from autograder.intake.files import limits
from autograder.intake.files.limits import Budget, is_clutter, not_followed, past_limit

MAX_ENTRIES = 200_000  # of a whole class's download on disk
MAX_ENTRIES_IN_MEMORY = 4 * limits.MAX_FILES  # of one student's zip, with its folders and clutter
_ENTRY_SIGNATURE = b"PK\x01\x02"
_UTF8_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1
_LEAVES_ARCHIVE = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")


class Archive:
    """An open zip. A bad member fails only the `read` that asks for it, so one student cannot spoil a class's download.

    Raises `UnclearSubmission`, which is an `AutograderError`.
    """

    def __init__(self, source: Path | bytes, name: str) -> None:
        self.name = name
        # Counting signatures is far quicker than listing a million entries.
        if isinstance(source, bytes) and source.count(_ENTRY_SIGNATURE) > MAX_ENTRIES_IN_MEMORY:
            raise past_limit(f"{name} holds more than the limit of {limits.MAX_FILES} files")
        with self._reading():
            self._zip = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
        if len(self._zip.infolist()) > MAX_ENTRIES:
            self._zip.close()
            raise past_limit(f"{name} holds more than the limit of {MAX_ENTRIES} files")
        self._members: dict[str, list[zipfile.ZipInfo]] = {}
        for member in self._zip.infolist():
            path = _path(member)
            if path and not path.endswith("/") and not any(map(is_clutter, path.split("/"))):
                self._members.setdefault(path, []).append(member)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    @property
    def names(self) -> list[str]:
        """The files' paths, without clutter. They are untrusted until `read` has accepted them."""
        return sorted(self._members)

    def read(self, wanted: Mapping[str, str] | None = None, budget: Budget | None = None) -> Files:
        """One student's files. `wanted` maps each of their `names` to the path to give it; the default is all."""
        wanted = {name: name for name in self._members} if wanted is None else wanted
        budget = budget or Budget()
        members = {path: self._accept(name, path, budget) for name, path in wanted.items()}
        files = {}
        for path, member in members.items():
            with self._reading(), self._zip.open(member) as stream:
                files[path] = stream.read(member.file_size + 1)  # bounded even where the stated size is a lie
        return files

    def check(self) -> None:
        """Raise what `read` would for the whole listing, without expanding anything."""
        budget = Budget()
        for name in self._members:
            self._accept(name, name, budget)

    def _accept(self, name: str, path: str, budget: Budget) -> zipfile.ZipInfo:
        member, *namesakes = self._members[name]
        where = f"{name} in {self.name}"
        if _LEAVES_ARCHIVE.search(name) or _LEAVES_ARCHIVE.search(path):
            raise not_followed(where, "has a path that leads out of the archive")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise not_followed(where)
        if name.count("/") > limits.MAX_FOLDER_DEPTH:
            raise past_limit(f"{where} is deeper than the limit of {limits.MAX_FOLDER_DEPTH} folders")
        if any(other.CRC != member.CRC for other in namesakes):
            raise UnclearSubmission(
                f"{self.name} holds two different files named {name}.",
                "Keep the one to grade.",
                student="Hand in only one of them.",
            )
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise UnclearSubmission(
                f"{where} needs a password.", "Ask for a copy without one.", student="Hand in a copy without one."
            )
        # zipfile puts no bound on what the other methods expand to.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnclearSubmission(
                f"{where} is compressed by an unusual method.",
                "Unpack it and grade again.",
                student="Hand in the files without zipping them.",
            )
        budget.charge(where, member.file_size)
        return member

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError) as error:
            raise UnclearSubmission(
                f"{self.name} is truncated, damaged or not a zip ({error}).",
                "Get a new copy of it.",
                student="Zip your files again.",
            ) from None


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def expand(files: Files, keep_shut: Callable[[str], bool] = lambda path: False) -> Files:
    """`files` and what their zips hold, each zip standing as a folder: `a.zip/b.zip/ps1.ipynb`."""
    budget = Budget()
    found, level = dict(files), files
    for depth in range(limits.MAX_ARCHIVE_DEPTH + 1):
        zips = {path: data for path, data in level.items() if is_zip(path) and not keep_shut(path)}
        level = {}
        for path, data in zips.items():
            if depth == limits.MAX_ARCHIVE_DEPTH:
                raise past_limit(f"{path} is nested deeper than the limit of {limits.MAX_ARCHIVE_DEPTH} zips")
            with Archive(data, path) as archive:
                level |= archive.read({name: f"{path}/{name}" for name in archive.names}, budget)
        found |= level
    return found


def _path(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without setting the flag
            name = name.encode("cp437").decode()
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    return "/".join(part for part in re.split("/+", name) if part != ".")
