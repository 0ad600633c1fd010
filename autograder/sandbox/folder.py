"""A private working folder that is handed from one confined process to the next."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_BLOCK = 4096
# Confined code cannot set a file's times, so any write shows as a later one.
_LAID_AT = (1_000_000_000, 1_000_000_000)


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
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if os.name == "posix" and folder.exists():  # folders made unreadable, or nested deeper than Python goes
            subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
            subprocess.run(["rm", "-rf", folder], capture_output=True)


class Folder:
    def __init__(self, path: Path, files: Mapping[str, bytes]) -> None:
        self.path, self._files = path, files
        self._lay()

    def _lay(self) -> None:
        remove(self.path)
        self.path.mkdir(parents=True)  # fails, as it must, if anything of the last user's is left
        write_files(self.path, self._files)
        self._pristine = set(self._state())

    def _state(self) -> Iterator[tuple[str, int, int, int]]:
        return ((path, status.st_ino, status.st_size, status.st_mtime_ns) for path, status in walk(self.path))

    def is_pristine(self) -> bool:
        try:
            return set(self._state()) == self._pristine
        except OSError:
            return False

    def reset(self, extra: Mapping[str, bytes]) -> None:
        """Back to the files that it began with, which usually takes no more than a look, and these on top."""
        if not self.is_pristine():
            self._lay()
        for name, content in extra.items():
            with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):  # clashes with a given path
                write_files(self.path, {name: content})

    def exceeds(self, quota: int) -> bool:
        room = quota + (1 << 20) + sum(size + _BLOCK for _, _, size, _ in self._pristine)
        try:
            for _, status in walk(self.path):
                room -= status.st_size + _BLOCK
                if room < 0:
                    return True
        except OSError:  # a folder that cannot be measured could hide anything
            return True
        return False
