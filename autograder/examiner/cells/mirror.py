"""The names that tests bind and delete, as far as the student's code may see them.

It gets deletions, what visible lines bind, bans such as `sum = None`, functions that replace the reference's own,
and the hidden names that the reference's run showed it to need. It can never ask for a name.
"""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from autograder.bridge.frozen import freeze
from autograder.bridge.objects import ABSENT
from autograder.bridge.policy import Cause, Refusal
from autograder.examiner.cells.names import Names, digest
from autograder.examiner.cells.source import Line, words
from autograder.examiner.context import Context


class Mirror:
    def __init__(self, context: Context, names: Names) -> None:
        assert context.bridge
        self._context, self._bridge, self._names = context, context.bridge, names
        self._students_words = words("\n".join(source for source, _ in context.job.cells))
        self._line: Line | None = None
        self._watched: dict[str, Any] = {}
        self._unsent: set[str] = set()
        self._set_aside: dict[str, Any] = {}  # what each name stood for before a test displaced it
        self.pushed: dict[str, bytes] = {}  # the digest of each name's data when it was sent
        context.bridge.before_request.append(self._catch_up)

    @contextmanager
    def following(self, line: Line) -> Iterator[None]:
        scope, borrowed = self._names.globals, {}
        for name in line.deletes - scope.keys():  # `del` looks no further than the globals
            with suppress(KeyError):
                scope[name] = borrowed[name] = self._names[name]
        self._line, self._unsent = line, set()
        self._watched = {name: scope.get(name, ABSENT) for name in line.binds if not line.defines or not line.visible}
        try:
            yield
        finally:
            self._catch_up()
            self._watched = {}
            for name, value in borrowed.items():
                if scope.get(name, ABSENT) is value:
                    del scope[name]
        if line.visible:
            self._after_visible(line)

    def _after_visible(self, line: Line) -> None:
        if self._unsent or (line.defines and not line.binds.isdisjoint(self._students_words | {"*"})):
            self._run_there_too(line)
        for name in () if line.asserts else (line.reads - line.binds) & self.pushed.keys() & self._names.globals.keys():
            if self.pushed[name] and digest(freeze(self._names.globals[name])) != self.pushed[name]:
                self._bind(name, self._names.globals[name])

    def _run_there_too(self, line: Line) -> None:
        """Students have a visible statement's text, so their process can make its own of what cannot be sent."""
        if not (line.defines or self._context.ask("reads_globals", sorted(self._unsent))):
            return
        permits = self._bridge.permits
        if not (line.defines or permits.allow(f"runs {line.statement.text}")):
            permits.distrust_failure(Cause.ONE_PROCESS, "A statement of the test had to run again beside the code.")
        with self._bridge.files.edits_undone(), suppress(Exception):
            self._context.ask("evaluate", "exec", line.statement.text, (), {})

    def _catch_up(self) -> None:
        watched, self._watched = self._watched, {}  # the requests below come back here
        for name, before in watched.items():
            if (value := self._names.globals.get(name, ABSENT)) is not before and self._line:
                is_ban = value is None or (callable(value) and (hasattr(builtins, name) or self._is_a_patch(name)))
                self.tell(name, value, self._line.visible or is_ban or name in self._context.policy.hidden_names)
                watched[name] = self._names.globals.get(name, ABSENT)
        self._watched = watched

    def _is_a_patch(self, name: str) -> bool:
        """Whether the reference has a function of that name. A student who has one too may be fishing for a secret."""
        permits, operation = self._bridge.permits, f"replaces {name}"
        if not permits.recording:
            return permits.expects(operation)
        return self._context.ask("digests", [name]).get(name) == b"" and permits.allow(operation)

    def tell(self, name: str, value: Any, may_see: bool) -> None:
        """A test has bound the name to this value, or deleted it."""
        names = self._names
        (names.deleted.add if value is ABSENT else names.deleted.discard)(name)
        self.pushed.pop(name, None)
        if name not in self._students_words:
            return
        is_secret = value is not ABSENT and not may_see
        if name in self._set_aside and (is_secret or value is self._set_aside[name]):
            del self._set_aside[name]
            self._context.ask("put_back", name)
        elif not is_secret:
            if name in names.handed_out or name not in self._set_aside:
                self._set_aside[name] = names.handed_out.pop(name, getattr(builtins, name, object()))
                self._context.ask("set_aside", name)
            self._context.ask("unbind", name) if value is ABSENT else self._bind(name, value)

    def _bind(self, name: str, value: Any) -> None:
        permits, lender = self._bridge.permits, self._bridge.lender
        # From a visible line, the student's side had better make an object of its own than borrow the test's.
        lender.lends_objects = not (self._line and self._line.visible and name in self._line.binds)
        fault = permits.fault
        try:
            self._context.ask("bind", name, value)
            self.pushed[name] = digest(freeze(value))
        except Refusal:  # if the student's code needs it and cannot make it, the reference fails for want of it
            self._unsent.add(name)
            permits.fault = fault
        finally:
            lender.lends_objects = True

    def undo_deletions(self) -> None:
        """A failed test may have stopped before putting a function back, which must not cost the next question."""
        for name in self._names.deleted & self._set_aside.keys():
            self.tell(name, self._set_aside[name], may_see=False)
