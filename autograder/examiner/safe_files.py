"""Reading and writing in a folder that the student's code can change at any moment."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

CODE = (".py", ".pyc", ".so", ".pth", ".ipy", "matplotlibrc")  # endings of the files that a library might run


def copy_file(source: str, name: str, target: str, new_name: str) -> tuple[int, int]:
    with open_within(source, name, "rb") as original, open_within(target, new_name, "wb") as copy:
        shutil.copyfileobj(original, copy)
        copy.flush()
        status = os.fstat(copy.fileno())
    return status.st_mtime_ns, status.st_size


def remove(folder: str, name: str) -> None:
    with parent_of(folder, name, create=False) as parent:
        try:
            os.remove(os.path.basename(name), dir_fd=parent)
        except IsADirectoryError:
            os.rmdir(os.path.basename(name), dir_fd=parent)


@contextmanager
def parent_of(folder: str, name: str, create: bool) -> Iterator[int]:
    """The examiner can reach what the student cannot, so it follows no link, even one made while it looks."""
    parent = os.open(folder, os.O_DIRECTORY)
    try:
        for part in name.split("/")[:-1]:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(part, dir_fd=parent)
            above, parent = parent, os.open(part, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            os.close(above)
        yield parent
    finally:
        os.close(parent)


def open_within(folder: str, name: str, mode: str) -> IO[bytes]:
    with parent_of(folder, name, create=mode == "wb") as parent:

        def opener(path: str, flags: int) -> int:
            descriptor = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o644, dir_fd=parent)
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                os.close(descriptor)
                raise OSError(f"{name} is not a regular file")
            return descriptor

        return open(os.path.basename(name), mode, opener=opener)
