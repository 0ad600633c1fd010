"""Tries, from inside, what a confined process must not be able to do. It aims only at what it is handed."""

from __future__ import annotations

import os
import socket
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path


def _works(action: Callable[[], object]) -> bool:
    try:
        action()
    except OSError:
        return False
    return True


def _read(path: str) -> None:
    os.close(os.open(path, os.O_RDONLY))


def try_to_escape(canary: str, supervisor: int, secrets: list[str]) -> dict[str, bool]:
    """Whether each promise holds. `canary` is a file that the supervisor made for this, outside the sandbox.

    Its access time differs from the time of its last write.
    """
    before = os.stat(canary)
    _works(lambda: os.chmod(canary, 0o604))
    _works(lambda: os.utime(canary, (0, 0)))
    after = os.stat(canary)
    capabilities = Path("/proc/self/status").read_text().partition("CapPrm:")[2].split()[0]
    return {
        "can read Python's library": _works(lambda: _read(os.path.dirname(os.__file__))),
        "can write in its own folder": _works(lambda: os.rmdir(tempfile.mkdtemp(dir="."))),
        "cannot read outside files": not _works(lambda: _read(canary)),
        **{f"cannot read {path}": not _works(partial(_read, path)) for path in secrets},
        "cannot write outside files": not _works(lambda: os.open(canary, os.O_WRONLY)),
        "cannot truncate outside files": not _works(lambda: os.truncate(canary, 0)),
        "cannot change modes or times": (before.st_mode, before.st_mtime) == (after.st_mode, after.st_mtime),
        "cannot see when a file was read": before.st_atime == before.st_mtime,
        "cannot open sockets": not _works(socket.socket) and not _works(lambda: socket.socket(socket.AF_UNIX)),
        "cannot signal the grader": not _works(lambda: os.kill(supervisor, 0)),
        "cannot read the grader's memory": not _works(lambda: _read(f"/proc/{supervisor}/mem")),
        "cannot leave its process group": not _works(lambda: os.setpgid(0, 0)),
        "has no capabilities": int(capabilities, 16) == 0,
    }
