"""Looks for an endless loop once a check or a statement has run unusually long, and ever more rarely after that."""

from __future__ import annotations

import ast
import builtins
import linecache
import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from importlib.util import decode_source
from io import FileIO
from types import FrameType
from typing import Any

from autograder.bridge.objects import is_installed
from autograder.candidate.loops import LoopClaim
from autograder.candidate.loops.no_exit import only_an_error_ends
from autograder.candidate.loops.outside import (
    may_be_interrupted,
    package_of,
    stack,
)
from autograder.candidate.loops.proof import FollowedLoop, ProofSearch
from autograder.pysource.loops import (
    Loop,
    NameUse,
    NameUses,
    is_idle_for_ever,
    lines_of,
    loops_in,
)
from autograder.sandbox.ticks import ticking

_BUDGET, _BUDGET_FOR_A_TICK, _MAX_BUDGET = 1000, 100, 30_000  # each unit takes about two microseconds
_FRAMES_NEEDED = 200  # below the recursion limit
_READ_THEIR_FRAME = frozenset({"locals", "vars", "eval", "exec", "f_locals"})
_BUILTINS = vars(builtins)
_USUAL_BUILTINS = [
    (name, each) for name, each in _BUILTINS.items() if callable(each) and name not in ("input", "open", "print")
]


class LoopWatch:
    """`tell` takes a claim, and answers whether to stop the loop, as the time limit would.

    `is_in_student_code` is false while the bridge is at work, and nothing may be told.
    """

    def __init__(self, tell: Callable[[LoopClaim], bool], is_in_student_code: Callable[[], bool]) -> None:
        self._tell, self._is_in_student_code = tell, is_in_student_code
        self._is_looking = self._has_stopped_one = False
        self.begin_step()

    def begin_step(self) -> None:
        """A check or a statement begins."""
        self._ticks, self._next_look = 0, 1 if self._has_stopped_one else 2
        self._refused: set[LoopClaim] = set()

    def watching(self) -> AbstractContextManager[None]:
        return ticking(self.on_tick)

    def on_tick(self, number: int, frame: FrameType | None) -> None:
        self._ticks += 1
        if self._ticks < self._next_look or self._is_looking or sys.gettrace() or sys.getprofile():
            return
        self._is_looking = True
        try:
            if frame and self._is_in_student_code() and _has_usual_builtins():
                self._next_look = 2 * self._ticks
                self._look(frame)
        except Exception:  # such as a RecursionError, which is not the student's
            pass
        finally:
            self._is_looking = False

    def _look(self, frame: FrameType) -> None:
        """Tell of any loop that only an error can end, and begin the search for a proof."""
        frames = list(stack(frame))
        if len(frames) + _FRAMES_NEEDED > sys.getrecursionlimit():
            return
        loops = [(each, loop) for each in frames for loop in _loops_of(each) if _line_of(each) in lines_of(loop)]
        if not loops or may_be_interrupted():
            return
        for each, loop in loops:
            if is_idle_for_ever(loop):  # it may be one instruction, which cannot be traced
                self._act_on(LoopClaim(each.f_code.co_filename, loop.lineno, True, False, True))
                return
            if only_an_error_ends(each, loop):
                self._act_on(LoopClaim(each.f_code.co_filename, loop.lineno, False, True, True))
        budget = (_BUDGET + _BUDGET_FOR_A_TICK * self._ticks) * (4 if self._has_stopped_one else 1)
        ProofSearch([FollowedLoop(*each) for each in loops], min(budget, _MAX_BUDGET), self._act_on)

    def _act_on(self, claim: LoopClaim) -> None:
        if claim in self._refused:
            return
        if not self._tell(claim):
            self._refused.add(claim)
            return
        self._has_stopped_one, self._next_look = True, self._ticks + 1  # the code may catch it, and go on
        raise KeyboardInterrupt


def _has_usual_builtins() -> bool:
    """A test may have replaced one with a mock, which would count the watch's own calls."""
    for name, usual in _USUAL_BUILTINS:  # noqa: SIM110 - `all` is one of them
        if _BUILTINS.get(name) is not usual:
            return False
    return True


def _line_of(frame: FrameType) -> int:
    """A signal is often handled at a jump that has no line of its own."""
    lines = (line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti)
    return frame.f_lineno or [0, *lines][-1]


def _loops_of(frame: FrameType) -> list[Loop]:
    """Those in the frame's code that can be followed. A library has none."""
    code, name = frame.f_code, frame.f_globals.get("__name__")
    if package_of(frame) == "autograder" or is_installed(sys.modules.get(str(name))):
        return []
    is_expression = code.co_name.startswith("<") and code.co_name != "<module>"
    if is_expression or not _READ_THEIR_FRAME.isdisjoint(code.co_names):
        return []
    return [loop for loop in _loops_in_file(code.co_filename) if loop.lineno >= code.co_firstlineno]


def source_of(filename: str) -> str:
    """The text of a cell or a file, read without any function that a test may have patched."""
    entry: tuple[Any, ...] = linecache.cache.get(filename, ())
    if len(entry) > 2:
        return "".join(entry[2]).removesuffix("\n")
    with suppress(OSError), FileIO(filename) as file:
        return decode_source(file.readall())
    return ""


@cache
def _loops_in_file(filename: str) -> list[Loop]:
    source = source_of(filename)
    if "while" not in source and not any(word in source for word in (".append", ".extend", "+=")):
        return []
    with warnings.catch_warnings(action="ignore"):  # the compiler has given them once already
        return list(filter(_can_be_followed, loops_in(source)))


def _can_be_followed(loop: Loop) -> bool:
    """Its turns must be plain to see from the lines that run, and a `for` must add to the list that it goes over."""
    header = loop.test if isinstance(loop, ast.While) else loop.iter
    if len(lines_of(loop)) == 1:
        if any(isinstance(node, ast.comprehension) for node in ast.walk(loop)):
            return False
    elif (header.end_lineno or 0) >= loop.body[0].lineno:
        return False
    if isinstance(loop, ast.While):
        return True
    uses = NameUses(loop, lines_of(loop)).uses
    return isinstance(header, ast.Name) and not uses[header.id].isdisjoint((NameUse.APPENDS, NameUse.ADDS))
