"""A private working folder that is handed from one confined process to the next."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_BLOCK = 4096
# Confined code cannot set a file's times, so any write shows as a later one. The access time is in the future,
# where Linux's usual `relatime` leaves it alone.
_LAID_AT = (4_000_000_000, 1_000_000_000)


class FolderOwner(NamedTuple):
    """The user who owns a folder's files. With a group, the folder itself is closed to anyone outside that group."""

    user: int
    only_through_group: int | None = None


def walk(folder: str | Path) -> Iterator[tuple[str, os.stat_result]]:
    """Every entry below a folder, following no link."""
    pending = [os.fspath(folder)]
    while pending:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):  # its owner may still be at work
                    yield entry.path, entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, _LAID_AT)


def remove(folder: Path) -> None:
    """Remove a folder, whatever confined code has done to it."""
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if os.name == "posix" and folder.exists():  # folders made unreadable, or nested deeper than Python goes
            subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
            subprocess.run(["rm", "-rf", folder], capture_output=True)


def holds_more_than(folder: str, size: int) -> bool:
    try:
        for _, status in walk(folder):
            size -= status.st_size + _BLOCK
            if size < 0:
                return True
    except OSError:  # a folder that cannot be measured could hide anything
        return True
    return False


class Folder:
    """A folder that begins each run with the same given files, and no trace of the run before."""

    def __init__(self, path: Path, files: Mapping[str, bytes]) -> None:
        self.path, self._files = path, files
        self._owner: FolderOwner | None = None
        self._lay()

    def hand_to(self, owner: FolderOwner) -> None:
        """Lay it anew, and from now on as another user's. Only root can."""
        self._owner = owner
        self._lay()

    def _set_owner(self) -> None:
        if self._owner:
            user, group = self._owner
            for path, _ in walk(self.path):
                os.chown(path, user, user, follow_symlinks=False)
            os.chown(self.path, *((user, user) if group is None else (0, group)))
            os.chmod(self.path, 0o755 if group is None else 0o770)

    def _lay(self) -> None:
        remove(self.path)
        self.path.mkdir(parents=True)  # fails, as it must, if anything of the last user's is left
        write_files(self.path, self._files)
        self._set_owner()
        for path in (str(self.path), *(path for path, _ in walk(self.path))):
            os.utime(path, _LAID_AT)
        self._pristine, self._root = set(self._state()), self.path.stat().st_mtime_ns
        self._has_extra = False
        self.given_size = sum(size + _BLOCK for _, _, size, _ in self._pristine)

    def _state(self) -> Iterator[tuple[str, int, int, int]]:
        return ((path, status.st_ino, status.st_size, status.st_mtime_ns) for path, status in walk(self.path))

    def is_pristine(self) -> bool:
        """Whether it holds the given files, unchanged, and no others."""
        try:
            return not self._has_extra and set(self._state()) == self._pristine
        except OSError:
            return False

    def reset(self, extra: Mapping[str, bytes]) -> None:
        """Back to the files that it began with, which usually takes no more than a look, and these on top."""
        # A file that was made and removed again shows only in the time of the folder itself.
        if not self.is_pristine() or self.path.stat().st_mtime_ns != self._root:
            self._lay()
        for name, content in extra.items():
            with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):  # clashes with a given path
                write_files(self.path, {name: content})
        if extra:
            self._has_extra = True  # one that replaces a given file of the same size would not show in the state
            self._set_owner()

    def disk_has_room(self, size: int) -> bool:
        """Whether the disk under it could take this many more bytes. A trial write also finds a user's full quota."""
        try:
            with tempfile.TemporaryFile(dir=self.path.parent, buffering=0) as trial:
                trial.write(bytes(_BLOCK))
            return shutil.disk_usage(self.path.parent).free >= size
        except OSError:
            return False
