"""Studies the tests as they run on the reference: which calls they make, and whether they look at the results."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.proxy import is_proxy
from autograder.examiner.context import Context, Suite
from autograder.examiner.examples.structure import Case, CaseAction
from autograder.examiner.messages import Explored, SearchCase, Step, Subject, encode

_MAX_CASES = 40  # of one function in one check
_MAX_ACTIONS = 30
_MAX_BYTES = 2 << 20  # of one function's cases in one check


def frozen_case(case: Case) -> bytes:
    return freeze([tuple(action) for action in case]) or b""


def thawed_case(data: bytes) -> Case:
    return [CaseAction(*action) for action in thaw(data)]


class RecordingSuite:
    """Runs another suite's checks, and reports for each the cases that it tried."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self.checks, self.guards_arguments, self.is_test_file = suite.checks, False, suite.is_test_file
        self._opening: tuple[tuple[str, ...], ...] = ()
        self._modules: dict[int, tuple[str, str]] = {}  # this and the next three by the id of a proxy
        self._subjects: dict[int, Subject] = {}
        self._objects: dict[int, Case] = {}
        self._methods: dict[int, tuple[int, str]] = {}
        self._cases: dict[Subject, list[Case]] = defaultdict(list)

    def start(self, context: Context) -> None:
        assert context.bridge
        self._context, context.bridge.observer = context, self._passing_on
        self._suite.start(context)

    def run(self, step: Step) -> Fraction | None:
        self._cases.clear()
        self._objects.clear()
        try:
            return self._suite.run(step)
        finally:
            found = []
            for subject, cases in self._cases.items():
                room = _MAX_BYTES
                for data in dict.fromkeys(map(frozen_case, cases)):
                    room -= len(data)
                    found += [(subject, SearchCase(data, step.check))] * (room > 0)
            self._context.report(Explored(step.check, encode(found)))

    def _passing_on(self, request: tuple[Any, ...]) -> Callable[[Any], Any]:
        note = self._observe(request)

        def pass_on(reply: Any) -> Any:
            note(reply)
            return reply

        return pass_on

    def _observe(self, request: tuple[Any, ...]) -> Callable[[Any], None]:
        """Called before each request, while the arguments are as the test built them. Returns what takes the reply."""
        match request:
            case ("program", "open", roots, names):
                self._opening = tuple(roots), tuple(names)
            case ("program", "load", module, root, _):
                return lambda reply: self._loaded(reply, module, root)
            case ("program", "get", module, name) if id(module) in self._modules:
                subject = Subject(name, *self._modules[id(module)], self._opening)
                return lambda reply: self._name(reply[0] if type(reply) is tuple else None, subject)
            case ("get", name):
                return lambda reply: self._name(reply, Subject(name))
            case ("call", function, keywords, *arguments):
                return self._called(function, dict(enumerate(arguments)) | dict(keywords or ()))
            case ("getattr", owner, name):
                return lambda reply: self._fetched(owner, name, reply)
            case ("special", owner, name, *arguments) | ("binary", name, owner, *arguments):
                self._add(id(owner), CaseAction(request[0], name, dict(enumerate(arguments))))
            case ("str" | "repr" as operation, owner):
                self._add(id(owner), CaseAction(operation, operation, {}))
            case ("setattr" | "delattr", owner, *_):
                self._objects.pop(id(owner), None)
        return lambda reply: None

    def _name(self, value: Any, subject: Subject) -> None:
        if is_proxy(value):
            self._subjects.setdefault(id(value), subject)

    def _loaded(self, reply: Any, module: str, root: str) -> None:
        if type(reply) is tuple:
            self._modules[id(reply[0])] = module, root
            for name, function in reply[1]:
                self._name(function, Subject(name, module, root, self._opening))

    def _fetched(self, owner: Any, name: str, value: Any) -> None:
        if is_proxy(value) and callable(value):
            self._methods[id(value)] = id(owner), name
        else:
            self._add(id(owner), CaseAction("getattr", name, {}))

    def _add(self, owner: int, action: CaseAction) -> None:
        """An object's case ends where the test does something to it that cannot be done again."""
        if owner in self._objects:
            data = freeze(action.arguments) if len(self._objects[owner]) < _MAX_ACTIONS else None
            if data is None:
                del self._objects[owner]
            else:
                self._objects[owner].append(action._replace(arguments=thaw(data)))

    def _called(self, function: Any, arguments: dict[Any, Any]) -> Callable[[Any], None]:
        for argument in arguments.values():
            self._objects.pop(id(argument), None)
        owner, name = self._methods.get(id(function), (id(function), "__call__"))
        subject = self._subjects.get(id(function))
        if subject is None:
            self._add(owner, CaseAction("method", name, arguments))
        elif len(self._cases[subject]) < _MAX_CASES and (data := freeze(arguments)):
            self._cases[subject].append(case := [CaseAction("call", subject.name, thaw(data))])
            return lambda reply: self._objects.update({id(reply): case} if is_proxy(reply) else {})
        return lambda reply: None


class SpoilingSuite:
    """Runs another suite's checks with every result made wrong, and reports those that pass all the same.

    With `item`, only that item of each resulting tuple is made wrong.
    """

    def __init__(self, suite: Suite, item: int | None) -> None:
        self._suite, self._item = suite, item
        self.checks, self.guards_arguments, self.is_test_file = suite.checks, False, suite.is_test_file

    def start(self, context: Context) -> None:
        assert context.bridge
        self._suite.start(context)
        self._context = context
        context.bridge.observer = lambda request: self._spoil if request[0] == "call" else lambda reply: reply

    def _spoil(self, result: Any) -> Any:
        if self._item is None:
            return _spoiled(result)
        if type(result) is not tuple:
            return result
        return tuple(_spoiled(item) if number == self._item else item for number, item in enumerate(result))

    def run(self, step: Step) -> None:
        if self._suite.run(step) is None:
            self._context.report(Explored(step.check, b""))


def _spoiled(value: Any) -> Any:
    """Other contents, in the same type and shape."""
    kind = type(value)
    if kind in (list, tuple, set):
        return kind(map(_spoiled, value))
    if kind is dict:
        return {key: _spoiled(item) for key, item in value.items()}
    if kind is str:
        return "".join("y" if letter == "x" else "x" for letter in value)
    if kind in (bool, np.bool_):
        return kind(not value)
    is_number = kind in (int, float) or (issubclass(kind, np.ndarray | np.generic) and value.dtype.kind in "iuf")
    return value + 100 if is_number else value  # far enough not to be the other side of a tie
