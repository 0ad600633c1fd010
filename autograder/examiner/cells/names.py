"""Where a test cell finds a name that it has not bound itself: by the table that the reference's run made."""

from __future__ import annotations

import builtins
import sys
from hashlib import sha1
from types import ModuleType
from typing import Any

from autograder.bridge.codec import PLAIN
from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.objects import import_named
from autograder.bridge.proxy import is_proxy
from autograder.candidate.preload import preload
from autograder.examiner.context import Context
from autograder.examiner.messages import NameSource
from autograder.pysource.statements import execute, statements

# Only a test binds it; the examiner imports it, runs its statement or has its data; the student's code has it.
TEST, LIBRARY, STATEMENT, DATA, STUDENT = "test", "library", "statement", "data", "student"
IMPORTED = "imported"  # the examiner's LIBRARY, once the student has imported it too


def digest(data: bytes | None) -> bytes:
    return sha1(data).digest() if data else b""


def _is_cheap(value: Any, frozen: bytes, requests: int) -> bool:
    """Whether it can stay shared for a whole check, in which every request looks through it for changes."""
    return not type(value).__module__.startswith("pandas") and len(frozen) * max(requests, 20) <= 20_000_000


class Names(dict[str, Any]):
    """Stands as the test cells' builtins, so it is asked for every name that is not among their globals."""

    def __init__(self, context: Context) -> None:
        super().__init__(__import__=builtins.__import__, __build_class__=builtins.__build_class__)
        assert context.bridge
        self._context, self._bridge = context, context.bridge
        self._made: dict[tuple[str, tuple[str, ...], bytes], Any] = {}
        self._fetched: dict[str, Any] = {}  # good until the student's code next runs
        self._fetching = False
        policy = () if context.recording else context.calibration.policies.values()
        self.data = {key: data for each in policy for key, data in each.data.items()}
        self.module = ModuleType("__main__")
        self.globals = vars(self.module)
        self.globals["__builtins__"] = self
        self.overrides: dict[str, Any] = {}  # builtins that must know of the other process
        self.handed_out: dict[str, Any] = {}  # what each name last stood for
        self.deleted: set[str] = set()
        self._open_requests = 0
        context.bridge.before_request.append(lambda: self._count_request(+1))
        context.bridge.after_request.append(lambda: self._count_request(-1))

    def __missing__(self, name: str) -> Any:
        binding = None if name in self.deleted else self._context.policy.names.get(name)
        if binding is None or binding.source == TEST:
            if name in self.overrides:
                return self.overrides[name]
            if hasattr(builtins, name):
                return getattr(builtins, name)
            if binding or name in self.deleted:  # a test that failed did not bind it, and the student may not
                raise KeyError(name)
        value = self.handed_out[name] = self._own(name, binding) if self._is_own(name, binding) else self._fetch(name)
        return value

    def _is_own(self, name: str, binding: NameSource | None) -> bool:
        if binding and binding.source == IMPORTED:
            return bool(self._context.ask("library_name", name) == binding.text)
        return binding is not None and binding.source != STUDENT

    def _own(self, name: str, binding: Any) -> Any:
        key = name, binding.text, binding.digest
        if key not in self._made:
            self._made[key] = self.make(name, binding)
        return self._made[key]

    def share_given_data(self, names: list[str]) -> None:
        """Let given data be the student's own object, if that is equal, so that a test sees what else refers to it."""
        policy = self._context.policy
        own = {name: value for name in names if type(value := self._own(name, policy.names[name])) not in PLAIN}
        cheap = [name for name in own if _is_cheap(own[name], self.data[policy.names[name].digest], policy.requests)]

        if not own or self._bridge.isolated:
            return
        theirs = self._bridge.fetch_given_data("given_data", tuple(cheap), tuple(own.keys() - cheap))
        for name in own.keys() & theirs.keys():
            if freeze(theirs[name]) == freeze(own[name]):
                self._made[name, policy.names[name].text, policy.names[name].digest] = theirs[name]

    def make(self, name: str, binding: NameSource) -> Any:
        if binding.source in (LIBRARY, IMPORTED):
            return import_named(*binding.text)
        if binding.source == DATA:
            return thaw(self.data[binding.digest])
        before = dict(self.globals)
        try:
            execute(statements(binding.text[0], "test")[0], self.globals)
            return self.globals[name]
        finally:
            self.globals.clear()
            self.globals.update(before)

    def _fetch(self, name: str) -> Any:
        self._context.names_used.add(name)
        if name in self._bridge.functions:
            return self._bridge.functions[name]
        if name not in self._fetched or self._open_requests:  # in a callback, the student's code is under way
            self._fetching = True
            try:
                value = self._context.ask("get", name)
            except NameError:
                raise KeyError(name) from None
            finally:
                self._fetching = False
            self._fetched[name] = value
            if is_proxy(value) and callable(value):
                self._bridge.functions[name] = value
        return self._fetched[name]

    def _count_request(self, step: int) -> None:
        self._open_requests += step
        if not self._fetching:
            self.forget_fetched()

    def forget_fetched(self) -> None:
        self._fetched = {}

    def follow_table(self) -> None:
        """Forget what tests bound, where the reference's own cells have bound or changed it since."""
        self._open_requests = 0  # one that could not be sent never ended
        for name, binding in self._context.policy.names.items():
            if binding.source == LIBRARY and binding.text[0] not in sys.modules:
                preload(binding.text[:1])  # in `type(x) == Table`, the class must be known before its name is reached
            if not binding.by_test:
                self.globals.pop(name, None)
                self.deleted.discard(name)
