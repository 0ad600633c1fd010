"""Runs a case on the code in the candidate, and compares what came of it with what came of the reference's."""

from __future__ import annotations

import io
import warnings
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, NamedTuple

import numpy as np

from autograder.bridge.frozen import clone, freeze
from autograder.bridge.proxy import base_value, is_proxy
from autograder.bridge.types.rule import plain
from autograder.bridge.wire import BridgeBroken
from autograder.examiner.context import Context
from autograder.examiner.differences import ROUNDING, difference
from autograder.examiner.examples.structure import Case, CaseAction, as_grid
from autograder.examiner.examples.wording import value_text
from autograder.examiner.failures import failure_of_error
from autograder.examiner.messages import Began, Subject, printable
from autograder.results import Failure, FailureKind

OBJECT = "<an object>"  # in place of a result that is not data
_MAX_ITEMS = 100  # that are taken from an iterator
_MAX_TEXT = 600
_MAX_SHOWN = 48  # numbers of an array


class Effect(NamedTuple):
    """What came of one action."""

    value: Any  # or the exception
    printed: str
    changed: list[Any] | None  # the arguments afterwards, if they are not as before
    warned: bool

    @property
    def has_raised(self) -> bool:
        return isinstance(self.value, BaseException)


class Player:
    """For one function or class. Each action has the time limit of the check whose place the search takes."""

    def __init__(self, context: Context, check: str, subject: Subject) -> None:
        assert context.bridge
        self._context, self._bridge, self._check = context, context.bridge, check
        self._bridge.begin(frozenset())
        if subject.module:
            context.ask("program", "open", *subject.opening)
            module = plain(context.ask("program", "load", subject.module, subject.root, False), tuple)[0]
            self.function = plain(context.ask("program", "get", module, subject.name), tuple)[0]
        else:
            self.function = context.ask("get", subject.name)

    def play(self, case: Case, seed: int = 0) -> list[Effect]:
        """It stops at the first action that raises."""
        self._context.report(Began(self._check))
        self._bridge.begin(frozenset(), seed=seed)
        effects: list[Effect] = []
        made = None
        for action in case:
            given, text = clone(action.arguments), io.StringIO()
            with warnings.catch_warnings(record=True) as caught, redirect_stdout(text), redirect_stderr(io.StringIO()):
                warnings.simplefilter("always")
                try:
                    value = self._perform(action, made, given)
                    made = made if effects else value
                    value = clone(self._as_data(value))
                except BridgeBroken:
                    raise
                except BaseException as error:
                    value = error
            changed = None if freeze(given) == freeze(clone(action.arguments)) else list(given.values())
            effects.append(Effect(value, text.getvalue(), changed, bool(caught)))
            if effects[-1].has_raised:
                break
        return effects

    def _perform(self, action: CaseAction, made: Any, given: dict[Any, Any]) -> Any:
        ask, (operation, name, _) = self._context.ask, action
        arguments = [value for key, value in given.items() if type(key) is int]
        keywords = tuple((key, value) for key, value in given.items() if type(key) is str)
        if operation in ("call", "method"):
            function = self.function if operation == "call" else ask("getattr", made, name)
            return ask("call", function, keywords or None, *arguments)
        if operation in ("str", "repr"):
            return ask(operation, made)
        return (
            ask(operation, name, made, *arguments) if operation == "binary" else ask(operation, made, name, *arguments)
        )

    def _as_data(self, value: Any) -> Any:
        if is_proxy(value) and hasattr(type(value), "__next__"):
            return [self._as_data(item) for _, item in zip(range(_MAX_ITEMS), value, strict=False)]
        value = base_value(value)
        return OBJECT if freeze(value) is None else value


class Disagreement(NamedTuple):
    action: int  # the first whose effects differ
    failure: Failure
    actual: str
    expected: str


def disagreement(
    effects: list[Effect], right: list[Effect], tolerance: float = ROUNDING, strict: bool = False
) -> Disagreement | None:
    """With `strict`, a list does not stand for a tuple or an array."""
    for number, (got, want) in enumerate(zip(effects, right, strict=False)):
        if found := _compare(got, want, tolerance, strict):
            failure, actual, expected = found
            return Disagreement(number, failure, printable(actual, _MAX_TEXT), printable(expected, _MAX_TEXT))
    return None


def _text(value: Any) -> str:
    return OBJECT if type(value) is str and value == OBJECT else value_text(value, digits=6)


def _contrast(got: Any, want: Any) -> tuple[str, str]:
    """Two values that differ, as texts in which that can be seen."""
    texts = _text(got), _text(want)
    first, second = as_grid(got), as_grid(want)
    if first is not None and second is not None and max(first.size, second.size) > _MAX_SHOWN:
        if first.shape != second.shape:
            return f"an array of shape {first.shape}", f"an array of shape {second.shape}"
        index = np.unravel_index(np.abs(first + 0.0 - second).argmax(), first.shape)
        place = f"at [{', '.join(map(str, index))}] of an array of shape {first.shape}"
        return f"{_text(first[index])} {place}", f"{_text(second[index])} {place}"
    return (value_text(got), value_text(want)) if texts[0] == texts[1] else texts


def _compare(got: Effect, want: Effect, tolerance: float, strict: bool) -> tuple[Failure, str, str] | None:
    is_an_object = type(want.value) is str and want.value == OBJECT
    expected = _text(want.value)
    if isinstance(got.value, KeyboardInterrupt):  # which is how the time limit stops it
        return Failure(FailureKind.TOO_SLOW), "no result", expected
    if got.has_raised:
        message = vars(got.value).get("from_student") or str(got.value)
        return failure_of_error(got.value), f"{type(got.value).__name__}: {message}".removesuffix(": "), expected
    if want.value is None and want.printed.strip():
        kind = difference(got.printed, want.printed) and difference(got.printed.strip(), want.printed.strip())
        return (Failure(kind), f"prints {got.printed!r}", f"prints {want.printed!r}") if kind else None
    if want.value is None and want.changed:
        kind = FailureKind.VALUE if got.changed is None else difference(got.changed, want.changed, tolerance)
        return (Failure(kind), _changes(got), _changes(want)) if kind else None
    if is_an_object or got.value is OBJECT:
        kind = FailureKind.NONE if got.value is None else None
    else:
        kind = difference(got.value, want.value, tolerance)
        kind = kind or (FailureKind.TYPE if strict and type(got.value) is not type(want.value) else None)
    if kind:
        return Failure(kind), *_contrast(got.value, want.value)
    if got.changed and not want.changed:
        return Failure(FailureKind.CHANGED_ARGUMENT), _changes(got), _changes(want)
    return None


def _changes(effect: Effect) -> str:
    if effect.changed is None:
        return "leaves the arguments as they were"
    return f"changes the arguments to {', '.join(map(_text, effect.changed))}"
