"""Files that one side writes for the other. Each side has its own folder, so a student cannot edit a test's data."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from autograder.sandbox.folder import walk


def _sort_of(name: str) -> str:
    """A student's run may share the sorts of file that the reference's did. Modules go by name, being importable."""
    suffix = os.path.splitext(name)[1]
    return name if suffix in (".py", ".pyc", ".so", ".pth") else f"*{suffix}"


class FileExchange:
    def __init__(self, ours: str, theirs: str, given: Iterable[str], sorts: frozenset[str] | None) -> None:
        self._ours, self._theirs, self._sorts = ours, theirs, sorts
        self._given = set(given)
        self._seen = {ours: self._listing(ours), theirs: dict.fromkeys(self._given)}
        self.used: set[str] = set()

    def _listing(self, folder: str) -> dict[str, tuple[int, int] | None]:
        return {
            path[len(folder) + 1 :]: (status.st_mtime_ns, status.st_size)
            for path, status in walk(folder)
            if stat.S_ISREG(status.st_mode)
        }

    def send(self) -> None:
        self._copy(self._ours, self._theirs, set())

    def fetch(self) -> None:
        self._copy(self._theirs, self._ours, self._given)

    def _copy(self, source: str, target: str, protected: set[str]) -> None:
        with suppress(OSError):  # the student's code may be changing the folder even now
            before, now = self._seen[source], self._listing(source)
            self._seen[source] = now
            for name in (before.keys() | now.keys()) - protected:
                if before.get(name) != now.get(name) and (self._sorts is None or _sort_of(name) in self._sorts):
                    self.used.add(_sort_of(name))
                    with suppress(OSError):
                        self._copy_file(source, target, name) if name in now else self._remove(target, name)

    def _copy_file(self, source: str, target: str, name: str) -> None:
        with _open(source, name, "rb") as original, _open(target, name, "wb") as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            status = os.fstat(copy.fileno())
        self._seen[target][name] = status.st_mtime_ns, status.st_size

    def _remove(self, folder: str, name: str) -> None:
        self._seen[folder].pop(name, None)
        with _parent(folder, name, create=False) as parent:
            os.remove(os.path.basename(name), dir_fd=parent)


@contextmanager
def _parent(folder: str, name: str, create: bool) -> Iterator[int]:
    """The examiner can reach what the student cannot, so it follows no link, even one made while it looks."""
    with ExitStack() as opened:
        parent = os.open(folder, os.O_DIRECTORY)
        opened.callback(os.close, parent)
        for part in name.split("/")[:-1]:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=parent)
            parent = os.open(part, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            opened.callback(os.close, parent)
        yield parent


def _open(folder: str, name: str, mode: str) -> IO[bytes]:
    with _parent(folder, name, create=mode == "wb") as parent:

        def opener(path: str, flags: int) -> int:
            descriptor = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644, dir_fd=parent)
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                os.close(descriptor)
                raise OSError(f"{name} is not a regular file")
            return descriptor

        return open(os.path.basename(name), mode, opener=opener)
