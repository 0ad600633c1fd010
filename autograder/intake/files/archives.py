"""Zip and tar files, read into memory within the limits. Nothing is extracted to disk."""

from __future__ import annotations

import gzip
import io
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from autograder.course.model import Files
from autograder.errors import UnclearSubmission
from autograder.intake.files import limits
from autograder.intake.files.checkpoints import checkpoint_of
from autograder.intake.files.limits import Budget, is_clutter, not_followed, past_limit, same_name
from autograder.intake.files.names import TARS, is_archive
from autograder.intake.files.tree import FileTree

MAX_ENTRIES = 200_000  # of a whole class's download on disk
MAX_ENTRIES_IN_MEMORY = 4 * limits.MAX_FILES  # of one student's zip, with its folders and clutter
_ENTRY_SIGNATURE = b"PK\x01\x02"
_GZIP_SIGNATURE = b"\x1f\x8b"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)
_UTF8_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1
_LEAVES_ARCHIVE = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")


class Archive(FileTree):
    """An open zip. Raises `UnclearSubmission` if it is damaged or holds too many files."""

    def __init__(self, source: Path | bytes, name: str) -> None:
        self.name, self.title = name, PurePath(name).stem
        # Counting signatures is far quicker than listing a million entries.
        if isinstance(source, bytes) and source.count(_ENTRY_SIGNATURE) > MAX_ENTRIES_IN_MEMORY:
            raise past_limit(f"{name} holds more than the limit of {limits.MAX_FILES} files")
        with _reading(name):
            self._zip = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
        if len(self._zip.infolist()) > MAX_ENTRIES:
            self._zip.close()
            raise past_limit(f"{name} holds more than the limit of {MAX_ENTRIES} files")
        self._members: dict[str, list[zipfile.ZipInfo]] = {}
        self.folders, self.checkpoints = set(), []
        for member in self._zip.infolist():
            *parents, last = parts = _path(member).split("/", limits.MAX_LISTED_DEPTH)
            clutter = next((at for at, part in enumerate(parts) if is_clutter(part)), None)
            parents = parents if clutter is None else parents[: clutter + 1]
            self.folders.update("/".join(parents[: at + 1]) for at in range(len(parents)))
            is_checkpoint = clutter == len(parts) - 2 and checkpoint_of(path := "/".join(parts))
            if is_checkpoint:
                self.checkpoints.append(path)
            if is_checkpoint or (last and clutter is None):
                self._members.setdefault("/".join(parts), []).append(member)
        self.names = sorted(self._members.keys() - set(self.checkpoints))

    def dated_listing(self) -> list[object]:
        return [(member.filename, member.CRC, member.date_time) for member in self._zip.infolist()]

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def read(self, wanted: Mapping[str, str] | None = None, budget: Budget | None = None) -> Files:
        """By default, all of the files under their own names."""
        wanted = {name: name for name in self.names} if wanted is None else wanted
        budget = budget or Budget()
        members = {path: self._accept(name, path, budget) for name, path in wanted.items()}
        files = {}
        for path, member in members.items():
            with _reading(path), self._zip.open(member) as stream:
                files[path] = stream.read(member.file_size + 1)  # bounded even where the stated size is a lie
        return files

    def check(self) -> None:
        """Raise what `read` would for the whole listing, without expanding anything."""
        budget = Budget()
        for name in self.names:
            self._accept(name, f"{self.name}/{name}", budget)

    def _accept(self, name: str, path: str, budget: Budget) -> zipfile.ZipInfo:
        """Messages name only `path`. They are stored with the attempt, so must not depend on where the zip lies."""
        member, *namesakes = self._members[name]
        if _LEAVES_ARCHIVE.search(name) or _LEAVES_ARCHIVE.search(path):
            raise not_followed(path, "has a path that leads out of the archive")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise not_followed(path)
        limits.check_depth(min(name, path, key=len), path)
        if any(other.CRC != member.CRC for other in namesakes):
            raise same_name(path)
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise UnclearSubmission(
                f"{path} needs a password.", "Ask for a copy without one.", student="Hand in a copy without one."
            )
        # zipfile puts no bound on what the other methods expand to.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnclearSubmission(
                f"{path} is compressed by an unusual method.",
                "Unpack it and grade again.",
                student="Hand in the files without zipping them.",
            )
        budget.charge(path, member.file_size)
        return member


def expand(files: Files, keep_shut: Callable[[str], bool] = lambda path: False, checkpoints: bool = False) -> Files:
    """`files` and what their archives hold, each archive standing as a folder: `a.zip/b.zip/ps1.ipynb`."""
    budget = Budget()
    found, level = dict(files), files
    for depth in range(limits.MAX_ARCHIVE_DEPTH + 1):
        archives = {path: data for path, data in level.items() if is_archive(path) and not keep_shut(path)}
        level = {}
        for path, data in archives.items():
            if depth == limits.MAX_ARCHIVE_DEPTH:
                raise past_limit(f"{path} is nested deeper than the limit of {limits.MAX_ARCHIVE_DEPTH} zips")
            if path.lower().endswith(TARS):
                level |= _read_tar(path, data, budget, checkpoints)
                continue
            with Archive(data, path) as archive:
                names = archive.names + archive.checkpoints if checkpoints else archive.names
                level |= archive.read({name: f"{path}/{name}" for name in names}, budget)
        found |= level
    return found


def _read_tar(path: str, data: bytes, budget: Budget, checkpoints: bool) -> Files:
    """A tar has no listing to check first, so it is decompressed up to the limit and only then opened."""
    files: Files = {}
    with _reading(path):
        if data.startswith(_GZIP_SIGNATURE):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_FILE_BYTES + 1)
        budget.charge(f"{path}, unpacked,", len(data))
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:", errors="replace") as tar:
            for count, member in enumerate(tar):
                name = _tidied(member.name)
                where = f"{path}/{name}"
                if count > MAX_ENTRIES_IN_MEMORY:
                    raise past_limit(f"{path} holds more than the limit of {limits.MAX_FILES} files")
                if member.isdir() or any(map(is_clutter, ((checkpoints and checkpoint_of(name)) or name).split("/"))):
                    continue
                if _LEAVES_ARCHIVE.search(name):
                    raise not_followed(where, "has a path that leads out of the archive")
                if not member.isfile() or member.issparse():
                    raise not_followed(where, "is a link or a special file")
                limits.check_depth(name, where)
                budget.charge(where, 0)
                content = data[member.offset_data : member.offset_data + member.size]
                if files.setdefault(where, content) != content:
                    raise same_name(where)
    return files


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UnclearSubmission(
            f"{name} is truncated, damaged or not a readable archive ({error}).",
            "Get a new copy of it.",
            student="Zip your files again.",
        ) from None


def _path(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without setting the flag
            name = name.encode("cp437").decode()
    return _tidied(name)


def _tidied(name: str) -> str:
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    return "/".join(part for part in re.split("/+", name) if part != ".")
