"""Where the kernel alone limits processes, makes passing the limit end as it does under the monitor: with a kill.

The kernel only fails the call, and the processes already started would then starve later checks. So the code stops
itself there and then, which the monitor sees. This enforces nothing: code that undoes it still meets the limit.
"""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

_NO_THREAD = "can't start new thread"


def stop_at_the_process_limit() -> None:
    """Call it in the spawner. It applies to the spawner's children, which have process groups of their own."""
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
