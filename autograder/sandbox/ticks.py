"""A signal for a process that runs a student's code, each time its main thread has used a little more CPU time.

It does not use `setitimer`, whose three timers the student's code may want for itself.
"""

from __future__ import annotations

import _thread
import ctypes
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread
from time import sleep
from types import FrameType
from typing import Any

# No program has a use for this one, and it is ignored where there is no handler.
TICK: signal.Signals = vars(signal).get("SIGURG") or vars(signal)["SIGBREAK"]

_SECONDS = 0.008
_ticking_for_good: set[int] = set()  # process ids

if sys.platform == "linux":
    _LIBRARY = ctypes.CDLL("librt.so.1")
    _create, _set, _delete = _LIBRARY.timer_create, _LIBRARY.timer_settime, _LIBRARY.timer_delete
    _EVENT = (ctypes.c_int * 16)(0, 0, TICK)  # a `struct sigevent` that asks for this signal
    _PERIOD = (ctypes.c_long * 4)(0, int(_SECONDS * 1e9), 0, int(_SECONDS * 1e9))
    _THREAD_CPU_CLOCK = 3

    def _start() -> Callable[[], object]:
        timer = ctypes.c_void_p()
        if _create(_THREAD_CPU_CLOCK, _EVENT, ctypes.byref(timer)):
            return lambda: None  # the user has too many timers; without ticks, a loop only takes longer
        _set(timer, 0, _PERIOD, None)
        return lambda: _delete(timer)

else:

    def _start() -> Callable[[], object]:
        """Other systems have no such timer, so a thread goes by the wall clock."""
        stopped: list[bool] = []

        def tick() -> None:
            while not stopped:
                _thread.interrupt_main(TICK)
                sleep(4 * _SECONDS)

        _thread.start_new_thread(tick, ())
        return lambda: stopped.append(True)


def tick_for_good() -> None:
    """For a process that is about to be confined, and then cannot make a timer."""
    _start()
    _ticking_for_good.add(os.getpid())


def at_each_tick(handler: Callable[[int, FrameType | None], object]) -> Any:
    """Set the handler, without starting any ticks. Returns the one that it replaces."""
    usual = signal.signal(TICK, handler)
    if sys.platform == "linux":  # or a call that waits for the monitor, such as `stat`, could fail with EINTR
        signal.siginterrupt(TICK, False)
    return usual


@contextmanager
def ticking(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Call the handler at each tick. Only the main thread gets signals, so in any other this does nothing."""
    if current_thread() is not main_thread():
        yield
        return
    usual = at_each_tick(handler)
    stop = None if os.getpid() in _ticking_for_good else _start()
    try:
        yield
    finally:
        if stop:
            stop()
        signal.signal(TICK, usual)
