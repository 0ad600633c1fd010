"""Tries, from inside, what a confined process must not be able to do. It aims only at what it is handed."""

from __future__ import annotations

import os
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial

from autograder.sandbox.kernel import capabilities

_SHARED_FOLDERS = ("..", "/", "/tmp", "/var/tmp", "/dev/shm")


def _works(action: Callable[[], object]) -> bool:
    try:
        action()
    except OSError:
        return False
    return True


def _read(path: str) -> None:
    os.close(os.open(path, os.O_RDONLY))


def _create_in(folder: str) -> None:
    with tempfile.NamedTemporaryFile(dir=folder):
        pass


def _sees_access_time(canary: str) -> bool:
    try:
        status = os.stat(canary)
    except OSError:
        return False
    return status.st_atime != status.st_mtime


def try_to_escape(canary: str, supervisor: int, closed: dict[str, str]) -> dict[str, bool]:
    """Whether each promise holds. `canary` is an outside file made for this, and `closed` names more paths to try."""
    hides_access_time = not _sees_access_time(canary)
    _works(lambda: os.chmod(canary, 0o604))
    _works(lambda: os.utime(canary, (0, 0)))
    library = os.path.dirname(os.__file__)
    return {
        "can read Python's library": _works(lambda: _read(library)),
        "can run Python": os.access(sys.executable, os.X_OK),
        "can write in its own folder": _works(lambda: os.rmdir(tempfile.mkdtemp(dir="."))),
        "cannot read outside files": not _works(lambda: _read(canary)),
        **{f"cannot read {name}": not _works(partial(_read, path)) for name, path in closed.items()},
        "cannot write outside files": not _works(lambda: os.open(canary, os.O_WRONLY)),
        "cannot truncate outside files": not _works(lambda: os.truncate(canary, 0)),
        "cannot change Python's library": not _works(lambda: os.open(os.__file__, os.O_WRONLY)),
        "cannot leave a file for another run": not any(_works(partial(_create_in, each)) for each in _SHARED_FOLDERS),
        "cannot see when an outside file was read": hides_access_time,
        "cannot open sockets": not _works(socket.socket) and not _works(lambda: socket.socket(socket.AF_UNIX)),
        "cannot signal the grader": not _works(lambda: os.kill(supervisor, 0)),
        "cannot read the grader's memory": not _works(lambda: _read(f"/proc/{supervisor}/mem")),
        "cannot leave its process group": not _works(lambda: os.setpgid(0, 0)),
        "has no capabilities": capabilities() == 0,
    }
