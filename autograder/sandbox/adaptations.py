"""Makes honest code end the same way under `UserSandbox` as under `KernelSandbox`. Call these in the spawner.

This enforces nothing: code that undoes it meets the sandbox's refusals.
"""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

_NO_THREAD = "can't start new thread"


def answer_as_the_owner(seem_writable: Collection[str]) -> None:
    """Libraries ask whose a folder is, and whether they may write in it. Answer for the user who owns the files.

    matplotlib will not read its list of fonts from a folder that does not seem writable, and takes seconds to make one.
    """
    access = os.access

    @wraps(access)
    def owners_access(path: Any, mode: int, **options: Any) -> bool:
        mode &= ~os.W_OK if str(path) in seem_writable else ~0
        return access(path, mode, **{**options, "effective_ids": True})

    vars(os).update(access=owners_access, getuid=os.geteuid)


def stop_at_the_process_limit() -> None:
    """At the limit the kernel only fails the call, and the processes already started would starve later checks.

    So the code stops itself there and then. The monitor sees that, and the step that did it is killed.
    """
    for owner, name in ((os, "fork"), (subprocess.Popen, "_execute_child"), (threading.Thread, "start")):
        setattr(owner, name, _stopping(getattr(owner, name)))


def _stopping(start: Callable[..., Any]) -> Callable[..., Any]:
    spawners_group = os.getpgrp()

    @wraps(start)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return start(*arguments, **options)
        except (BlockingIOError, RuntimeError) as error:
            is_limit = isinstance(error, BlockingIOError) or (str(error) == _NO_THREAD and not _can_fork())
            if is_limit and os.getpgrp() != spawners_group:
                os.killpg(0, signal.SIGSTOP)
            raise

    return call


def _can_fork() -> bool:
    """A thread also fails to start for lack of memory, with the same words."""
    try:
        os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
