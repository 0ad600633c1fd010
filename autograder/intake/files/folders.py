"""A folder on disk, listed and read without following any link."""

from __future__ import annotations

import os
import stat
import unicodedata
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from autograder.course.model import Files
from autograder.errors import AutograderError, UnclearSubmission
from autograder.intake.files import checkpoints, limits
from autograder.intake.files.limits import Budget, is_clutter, not_followed, same_name
from autograder.intake.files.tree import FileTree

_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)


class DiskFolder(FileTree):
    """Links, pipes and folders that cannot be listed appear among `names`, so that reading them names the cause."""

    def __init__(self, path: Path, only: Collection[Path] | None = None) -> None:
        """With `only`, just those files and folders inside `path` are listed."""
        self.name, self.title = storable(str(path)), storable(path.resolve().name)
        self.folders, self.checkpoints = set(), []
        self.paths: dict[str, Path] = {}  # where the first two levels of files and folders are
        self._on_disk: dict[str, list[str]] = {}  # several, where names differ only in how an accent is encoded
        try:
            if only is None:
                self._list(os.fspath(path), "")
        except OSError as error:
            raise AutograderError(f"Cannot read {path}: {error.strerror}.", "Name the folder of submissions.") from None
        for each in only or ():
            inside = each.relative_to(path)
            self.folders.update(storable(parent.as_posix()) for parent in inside.parents[:-1])
            self._add(each, storable(inside.as_posix()))
        self.names = sorted(self._on_disk.keys() - set(self.checkpoints))

    def read(self, wanted: Mapping[str, str], budget: Budget | None = None) -> Files:
        budget = budget or Budget()
        sizes, files, path = {}, {}, ""
        try:
            for name, path in wanted.items():
                sizes[name] = self._accept(name, path, budget)
            for name, path in wanted.items():
                files[path] = _read(self._on_disk[name][0], sizes[name])
        except OSError as error:
            raise UnclearSubmission(f"Cannot read {path}: {error.strerror}.", "Put it right and grade again.") from None
        return files

    def dated_listing(self) -> list[object]:
        found: list[object] = []
        for name in self.names:
            with suppress(OSError):
                found.append((name, os.lstat(self._on_disk[name][0]).st_mtime_ns))
        return found

    def _list(self, folder: str, prefix: str) -> None:
        with os.scandir(folder) as entries:
            found = list(entries)
        for entry in found:
            self._add(entry, prefix + storable(entry.name))

    def _list_checkpoints(self, folder: str, prefix: str) -> None:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if checkpoints.checkpoint_of(name := prefix + storable(entry.name)):
                    self.checkpoints.append(name)
                    self._on_disk[name] = [entry.path]

    def _add(self, entry: Path | os.DirEntry[str], name: str) -> None:
        if name.count("/") < 2:
            self.paths[name] = Path(entry)
        is_link = entry.is_symlink()
        is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
        if is_folder or (is_link and not os.path.exists(entry)):
            self.folders.add(name)
        if entry.name == checkpoints.FOLDER and is_folder and not is_link:
            self._list_checkpoints(os.fspath(entry), f"{name}/")
        if is_clutter(entry.name):
            return
        if is_folder and not is_link and name.count("/") < limits.MAX_LISTED_DEPTH:
            with suppress(OSError):  # then it is listed as a file, and reading that names the cause
                self._list(os.fspath(entry), f"{name}/")
                return
        self._on_disk.setdefault(name, []).append(os.fspath(entry))

    def _accept(self, name: str, path: str, budget: Budget) -> int:
        """Check and charge one file before any is read, and return its size."""
        file, *namesakes = self._on_disk[name]
        status = os.lstat(file)
        if stat.S_ISLNK(status.st_mode):
            raise not_followed(path)
        limits.check_depth(path, path)
        if stat.S_ISDIR(status.st_mode):
            os.listdir(file)
        if not stat.S_ISREG(status.st_mode):
            raise not_followed(path, "is a pipe, socket or device")
        if namesakes:
            raise same_name(path)
        budget.charge(path, status.st_size)
        return status.st_size


def _read(file: str, size: int) -> bytes:
    with open(file, "rb", opener=lambda file, flags: os.open(file, flags | _NO_FOLLOW)) as stream:
        return stream.read(size)


def storable(name: str) -> str:
    """A file name that can be stored as text, and is the same from a Mac."""
    return name if name.isascii() else unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))
