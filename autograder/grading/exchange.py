"""Files that one side writes for the other. Each side has its own folder, so a student cannot edit a test's data."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress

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
                    self._copy_file(os.path.join(source, name) if name in now else None, target, name)

    def _copy_file(self, path: str | None, target: str, name: str) -> None:
        copy = os.path.join(target, name)
        with suppress(OSError):
            if path is None:
                self._seen[target].pop(name, None)
                os.remove(copy)
                return
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            shutil.copyfile(path, copy, follow_symlinks=False)
            status = os.stat(copy)
            self._seen[target][name] = status.st_mtime_ns, status.st_size
