"""A private, read-only view of the machine's files, in which reading a file does not even set its access time.

`system_calls.py` keeps a student's code from seeing access times. This also keeps the code from setting them, for a
student who has a login on the same machine. It needs user namespaces, which many containers forbid, so the sandbox
does not rest on it.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from autograder.sandbox import kernel


def is_possible(folder: str) -> bool:
    """Tried in a throwaway process, since a process that fails halfway cannot go back."""
    if (trial := os.fork()) == 0:
        with suppress(BaseException):
            enter(folder)
            os._exit(0)
        os._exit(1)
    return os.waitpid(trial, 0)[1] == 0


def enter(writable: str) -> None:
    """From now on this process and its descendants can write only below one folder, and in /proc."""
    user, group = os.geteuid(), os.getegid()
    kernel.unshare_user_and_mounts()
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        Path("/proc/self", name).write_text(text)
    kernel.bind_mount_on_itself(writable)
    kernel.set_read_only("/", True, recursive=True)
    for path in (writable, "/proc"):
        kernel.set_read_only(path, False, recursive=False)
