"""Follows running loops for a few turns, to prove that one comes back to a state that it has been in.

A variable may differ if it only piles up: a list that is only appended to, a total that is never read, or a counter
that moves away from the bound in the loop's condition. Such a variable cannot change which way the loop goes. Nor can
an attribute that only piles up, or the counts in a dict.
"""

from __future__ import annotations

import ast
import ctypes
import gc
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from operator import length_hint
from types import CodeType, FrameType
from typing import Any

from autograder.bridge.objects import ABSENT
from autograder.candidate.loops import LoopClaim, arrays, keyboard
from autograder.candidate.loops.outside import has_handlers, may_be_interrupted, may_catch, package_of
from autograder.candidate.loops.state import CodeReach, LoopState, NoProof, printing_cannot_fail
from autograder.pysource.loops import Loop, NameUse, NameUses, lines_of, rebound_names

_CHANGES = {NameUse.APPENDS, NameUse.ADDS, NameUse.SCALES, NameUse.TALLIES}
_COUNTING = {NameUse.ADDS, NameUse.PRINTED, NameUse.COMPARED, NameUse.PASSED_ON}
# By type, the uses that neither fail nor branch on account of the value. A counter may have those above instead.
_HARMLESS: dict[int, set[NameUse]] = {
    id(list): {NameUse.APPENDS, NameUse.ADDS},
    id(str): {NameUse.ADDS},
    id(tuple): {NameUse.ADDS},
    id(int): {NameUse.ADDS, NameUse.SCALES},
    id(float): {NameUse.ADDS, NameUse.SCALES, NameUse.PRINTED},
}
_FINEST_FLOAT = 2**1074  # any float times this is a whole number
_LARGEST_COUNTER = 10**30  # so that it never grows too long to print
_MEASURABLE = {id(each) for each in (int, bool, list, tuple, str, dict)}
_LIST_ITERATOR: type = type(iter([]))
_DEEPEST_CALL = 50  # below the loop; tracing must not be what reaches the recursion limit
_BUILT_IN = {"len": len, "print": print}


@contextmanager
def local_variables(frame: FrameType) -> Iterator[Mapping[str, Any]]:
    """Before Python 3.13 a frame keeps a copy of these, which must not keep their values alive afterwards."""
    variables = frame.f_locals
    try:
        yield variables
    finally:
        if sys.version_info < (3, 13) and frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)  # now, and not once the copy is empty
            variables.clear()


def value_of(expression: ast.expr, variables: Mapping[str, Any]) -> Any:
    """Of a part of a plain condition."""
    code = compile(ast.fix_missing_locations(ast.Expression(expression)), "<condition>", "eval")
    return eval(code, {"__builtins__": {}}, variables)


class FollowedLoop:
    """One loop in one frame. Its state is compared at the start of each turn, by Brent's method of finding a cycle."""

    def __init__(self, frame: FrameType, loop: Loop) -> None:
        self.frame, self._loop, self._lines = frame, loop, lines_of(loop)
        self._own_lines: set[int] = set()
        self._called: dict[tuple[int, int], tuple[CodeType, dict[str, Any], dict[str, Any], set[int]]] = {}
        self._has_new_lines, self._has_begun, self._was_in_header = True, False, False
        self._saved: LoopState | None = None
        self._gaps: list[list[int]] = []  # at each turn since then, between the sides of each counter's comparison
        self._patience = 1  # turns until a later state is saved instead
        self._iterator: Any = None  # of a `for`
        self._position = 0  # of that iterator, when the state was saved

    def see_call(self, frame: FrameType) -> None:
        """A line has run in something that the loop called."""
        if self._has_begun:
            key = id(frame.f_code), id(frame.f_globals)
            lines = self._called.setdefault(key, (frame.f_code, frame.f_globals, frame.f_builtins, set()))[-1]
            self._has_new_lines |= frame.f_lineno not in lines
            lines.add(frame.f_lineno)

    def begins_turn(self, line: int) -> bool:
        """Takes each line that the frame runs. At the start of a turn, no half-finished expression holds a value."""
        if line not in self._lines:
            raise NoProof
        self._has_new_lines |= line not in self._own_lines
        self._own_lines.add(line)
        was_in_header, self._was_in_header = self._was_in_header, line < self._loop.body[0].lineno
        begins = len(self._lines) == 1 or (was_in_header and not self._was_in_header)
        had_begun, self._has_begun = self._has_begun, self._has_begun or begins
        return begins and had_begun  # only a whole turn shows what piles up, and so is too large to record

    def compare(self, most: int) -> tuple[LoopClaim | None, int]:
        """At the start of a turn. Returns any proof, and how many objects it had to look at."""
        if self._has_new_lines:
            self._survey()
        state, gaps = self._record(most)
        self._gaps.append(gaps)
        if self._saved is not None and state.tokens == self._saved.tokens and self._keeps_going():
            if gc.isenabled():  # a finalizer of some garbage may be what the loop waits for
                gc.collect()
            if self._record(most)[0].tokens == state.tokens:
                return self._claim(state), len(state)
        if self._saved is None or len(self._gaps) > self._patience:
            self._saved, self._gaps, self._patience = state, [gaps], self._patience * 2
            self._position = self._iterator.__reduce__()[2] if self._iterator else 0
        return None, len(state)

    def _survey(self) -> None:
        """Work out what the lines that have run so far can read. States from before that are of no use."""
        self._reach, frame = CodeReach(), self.frame
        self._elsewhere = [
            (name, scope, built_in)
            for code, scope, built_in, lines in self._called.values()
            for name in self._reach.add(code, lines)[1]
        ]
        named_elsewhere = set(self._reach.attributes)
        self._local, self._outer = self._reach.add(frame.f_code, self._own_lines)
        scopes = [frame.f_globals, frame.f_builtins, *(scope for _, *both in self._elsewhere for scope in both)]
        if any(type(scope) is not dict for scope in scopes):
            raise NoProof
        self._uses = NameUses(self._loop, self._own_lines)
        self._catches = any(map(has_handlers, [frame.f_code, *(each[0] for each in self._called.values())]))
        self._unread_attributes = {
            name[1:]: kinds
            for name, uses in self._uses.uses.items()
            if name.startswith(".") and name[1:] not in named_elsewhere and "__" not in name and not self._catches
            if (kinds := [kind for kind, harmless in _HARMLESS.items() if uses <= harmless])
        }
        self._saved, self._has_new_lines, self._patience = None, False, 1

    def _variables(self) -> dict[str, Any]:
        """The values of the names that the loop's own lines use."""
        frame = self.frame
        found = {name: frame.f_globals.get(name, frame.f_builtins.get(name, ABSENT)) for name in self._outer}
        with local_variables(frame) as variables:
            is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
            if not is_function and variables is not frame.f_globals:  # a class body, or the like
                raise NoProof
            for name in self._local:
                if is_function and name in found and name in variables:
                    raise NoProof
                found.setdefault(name, variables.get(name, ABSENT))
        return found

    def _record(self, most: int) -> tuple[LoopState, list[int]]:
        variables = self._variables()
        self._piles = piles = self._piling_up(variables)
        roots = [value for name, value in variables.items() if name not in piles]
        roots += [scope.get(name, built_in.get(name, ABSENT)) for name, scope, built_in in self._elsewhere]
        if isinstance(self._loop, ast.For):
            roots += self._items_to_come(variables, most)
        tallies = [variables[name] for name in piles if type(variables[name]) is dict]
        roots += [[*tally] for tally in tallies]
        state = LoopState(roots, self._reach, most, self._unread_attributes)
        if ((piles or state.piles) and state.may_read_a_pile) or (state.prints and not printing_cannot_fail()):
            raise NoProof
        state.tokens += [self.frame.f_lasti, len(roots), *((name, id(type(variables[name]))) for name in piles)]
        for value in (*map(variables.get, piles), *state.piles):
            if type(value) is list or type(value) is dict:
                state.note_identity(value)
        self._grows = bool(state.piles) or any(
            type(variables[name]) is not float and not self._counts(name, variables) for name in piles
        )
        compared = [pair for pair in self._uses.comparisons if any(getattr(side, "id", "") in piles for side in pair)]
        return state, [_exactly(left, variables) - _exactly(right, variables) for left, right in compared]

    def _counts(self, name: str, variables: Mapping[str, Any]) -> bool:
        """Whether it is an integer that moves by the same amount in each cycle."""
        value = variables.get(name)
        return type(value) is int and abs(value) < _LARGEST_COUNTER and self._uses.uses[name] <= _COUNTING

    def _slides(self, name: str, variables: Mapping[str, Any]) -> bool:
        """Whether it is a float that takes one fixed step, and is compared with fixed numbers alone.

        Rounding may stall it, but cannot turn it back.
        """
        steps, uses = self._uses.steps[name], self._uses.uses[name]
        if type(variables[name]) is not float or len(steps) != 1 or not uses <= _COUNTING - {NameUse.PASSED_ON}:
            return False
        pairs = [pair for pair in self._uses.comparisons if name in (getattr(side, "id", "") for side in pair)]
        others = [*steps, *(side for pair in pairs for side in pair if getattr(side, "id", "") != name)]
        fixed = set() if self._called else variables.keys() - rebound_names(self._loop)
        return math.isfinite(variables[name]) and all(_is_fixed_number(each, variables, fixed) for each in others)

    def _piling_up(self, variables: Mapping[str, Any]) -> list[str]:
        """The variables whose values cannot affect the loop."""
        uses, passed_to = self._uses.uses, self._uses.passed_to
        if any(variables.get(name, function) is not function for name, function in _BUILT_IN.items()):
            return []
        # Where the code catches errors, running out of memory is a way on.
        unread = {
            name
            for name, value in variables.items()
            if uses[name] <= _harmless_uses(value) and (type(value) is float or not self._catches)
        }
        counters = {name for name in variables if self._counts(name, variables)}
        for pair in self._uses.comparisons:
            if not all(_is_integer(side, variables) for side in pair):
                counters.difference_update(getattr(side, "id", "") for side in pair)
        takers = {name for name in unread if type(variables[name]) is list or type(variables[name]) is int}
        takers.discard(getattr(getattr(self._loop, "iter", None), "id", ""))
        counters = {name for name in counters if passed_to[name] <= takers}
        counters |= {name for name in variables if self._slides(name, variables)}
        return sorted(name for name in unread | counters if uses[name] & _CHANGES)

    def _items_to_come(self, variables: Mapping[str, Any], most: int) -> list[Any]:
        """Of a `for` over a list that its body appends to. They take the place of the list in the state."""
        name = self._loop.iter.id  # type: ignore[union-attr]
        if name not in self._piles or type(items := variables[name]) is not list:
            raise NoProof
        if self._iterator is None:
            (self._iterator,) = (each for each in gc.get_referrers(items) if type(each) is _LIST_ITERATOR)
        if self._iterator.__reduce__()[1][0] is not items or length_hint(self._iterator) > most:
            raise NoProof
        return list(items[len(items) - length_hint(self._iterator) :])

    def _keeps_going(self) -> bool:
        """Whether the next cycle will be like the last, given that its state is."""
        if self._iterator and self._iterator.__reduce__()[2] != self._position + len(self._gaps) - 1:
            return False  # it is some other loop's iterator
        drifts = [last - first for first, last in zip(self._gaps[0], self._gaps[-1], strict=True)]
        return all(gap * drift > 0 for gaps in self._gaps for gap, drift in zip(gaps, drifts, strict=True) if drift)

    def _claim(self, state: LoopState) -> LoopClaim:
        grows = self._grows or (state.prints and type(sys.stdout).__name__.endswith("IO"))
        if may_be_interrupted() or (grows and (self._catches or may_catch(self.frame))):
            raise NoProof
        is_steady = len(self._gaps) == 2 and not self._gaps[0]
        return LoopClaim(self.frame.f_code.co_filename, self._loop.lineno, True, grows, is_steady)


def _harmless_uses(value: Any) -> set[NameUse]:
    if type(value) is dict and all(type(count) is int for count in value.values()):
        return {NameUse.TALLIES, NameUse.SEARCHED}
    return _HARMLESS[id(float)] if arrays.is_number(value) else _HARMLESS.get(id(type(value)), set())


def _exactly(side: ast.expr, variables: Mapping[str, Any]) -> int:
    numerator, denominator = value_of(side, variables).as_integer_ratio()
    return int(numerator * (_FINEST_FLOAT // denominator))


def _is_fixed_number(node: ast.expr, variables: Mapping[str, Any], fixed: set[str]) -> bool:
    if not (isinstance(node, ast.Constant) or getattr(node, "id", "") in fixed):
        return False
    value = value_of(node, variables)
    return (type(value) is int or type(value) is float) and abs(value) < _LARGEST_COUNTER


def _is_integer(side: ast.expr, variables: Mapping[str, Any]) -> bool:
    """It is worked out only where that runs none of the student's code."""
    names = {node.id for node in ast.walk(side) if isinstance(node, ast.Name)}
    if not names <= variables.keys() or any(id(type(variables[name])) not in _MEASURABLE for name in names - {"len"}):
        return False
    try:
        return type(value_of(side, variables)) is int
    except TypeError:
        return False


class ProofSearch:
    """Traces the code until every loop is left, one is proved endless, or `budget` lines and objects have been seen.

    `found` takes the proof, and may raise an exception in the loop.
    """

    def __init__(self, loops: list[FollowedLoop], budget: int, found: Callable[[LoopClaim], None]) -> None:
        self._loops, self._budget, self._found = loops, budget, found
        self._frames, self._depth = {loop.frame for loop in loops}, 0
        self._is_asking = False  # for input, which runs the bridge and none of the student's code
        for frame in self._frames:
            frame.f_trace = self._on_event
        sys.settrace(self._on_call)

    def stop(self) -> None:
        if sys.gettrace() == self._on_call:
            sys.settrace(None)
        for frame in self._frames:
            frame.f_trace = None
        self._loops, self._frames = [], set()

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._is_asking:
            return None
        self._budget -= 1
        if self._budget < 0 or self._depth > _DEEPEST_CALL:
            return self.stop()
        if frame.f_code is keyboard.INPUT_CODE:
            self._is_asking = True
            return self._on_input if all(type(each) is str for each in frame.f_locals["prompt"]) else self.stop()
        # An observer, the output stream or a function that only computes, since no state holds any other.
        if package_of(frame) == "autograder" or arrays.is_from_numpy(frame.f_globals.get("__name__")):
            return None
        self._depth += 1
        return self._on_event

    def _on_input(self, frame: FrameType, event: str, argument: Any) -> None:
        self._is_asking = event != "return"

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        claim = None
        self._budget -= 1
        self._depth -= event == "return"
        for loop in self._loops[:]:
            try:
                if frame is not loop.frame:
                    loop.see_call(frame) if event == "line" else None
                elif event == "return":
                    raise NoProof
                elif event == "line" and not claim and loop.begins_turn(frame.f_lineno):
                    claim, cost = loop.compare(self._budget)
                    self._budget -= cost
            except Exception:  # NoProof, or a state too odd to read; neither is the student's error
                self._loops.remove(loop)
        if claim or self._budget < 0 or not self._loops:
            self.stop()
        if claim:
            self._found(claim)
