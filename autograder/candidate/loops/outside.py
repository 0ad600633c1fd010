"""What could end a loop, or turn its error into a pass, from outside it. Both sides of the bridge ask this."""

from __future__ import annotations

import dis
import gc
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from threading import get_ident
from types import CodeType, FrameType

from autograder.sandbox.ticks import TICK

_BEGINS_A_HANDLER = dis.opmap["PUSH_EXC_INFO"]
_TIMERS = [number for name, number in vars(signal).items() if name.startswith("ITIMER_")]
_SIGNALS = signal.valid_signals() - {signal.SIGINT, TICK}
_HOSTS = ("autograder", "ipykernel", "IPython")  # their threads run none of the student's code
_RUNNERS = ("autograder", "importlib", "runpy", "_pytest", "pluggy", "unittest")  # they catch an error to report it
_HIDE_NO_ERROR = ("open", "patch", "subTest", "redirect_stdout", "redirect_stderr", "no_grad", "catch_warnings")
_EXPECT_AN_ERROR = ("raises", "handle")  # in pytest and unittest


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__package__") or frame.f_globals.get("__name__")).partition(".")[0]


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    """The frame and its callers, as far as the start of the job."""
    while frame and (frame.f_code.co_name, frame.f_globals.get("__name__")) != ("_run", "autograder.examiner.run"):
        yield frame
        frame = frame.f_back


def may_be_interrupted() -> bool:
    """Whether a thread, a timer, a signal's handler or a child process could break in on the running code."""
    frames = sys._current_frames()
    del frames[get_ident()]
    outermost = (
        [package_of(each) for each in stack(frame) if package_of(each) != "threading"] for frame in frames.values()
    )
    return (
        not all(packages and packages[-1] in _HOSTS for packages in outermost)
        or any(signal.getitimer(timer)[0] for timer in _TIMERS)
        or any(callable(signal.getsignal(number)) for number in _SIGNALS)
        or bool(gc.callbacks)
        or _has_children()
    )


def _has_children() -> bool:
    with suppress(ChildProcessError, AttributeError):  # only some systems can ask without reaping one
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        return True
    return False


def has_handlers(code: CodeType) -> bool:
    """Whether it has a `try` anywhere, or a `with` that is not known to let a failure be a failure."""
    if _BEGINS_A_HANDLER not in code.co_code[::2]:
        return False
    unexplained: Counter[int | None] = Counter()  # by line
    for before, each in pairwise(dis.get_instructions(code)):
        line = each.positions.lineno if each.positions else None
        if before.opcode == _BEGINS_A_HANDLER:
            if each.opname != "WITH_EXCEPT_START":
                return True
            unexplained[line] += 1
        elif each.opcode in dis.hasname and each.argval in _HIDE_NO_ERROR:
            unexplained[line] -= 1
    return any(count > 0 for count in unexplained.values())


def is_guarded(code: CodeType, offset: int) -> bool:
    """Whether the instruction at this offset may stand inside a `try` or a `with`."""
    entries = vars(dis.Bytecode(code))["exception_entries"] if has_handlers(code) else ()
    return any(entry.start <= offset < entry.end for entry in entries)


def may_catch(frame: FrameType | None) -> bool:
    """Whether the student's code or the test, in this frame or a caller of it, may catch an error."""
    for each in stack(frame):
        name = each.f_code.co_name
        if package_of(each) in _RUNNERS and name not in _EXPECT_AN_ERROR:
            continue
        # Python itself catches some errors of special methods, such as the StopIteration of `__next__`.
        if is_guarded(each.f_code, each.f_lasti) or (name.startswith("__") and name != "__init__"):
            return True
    return False
