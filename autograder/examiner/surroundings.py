"""What a test sets up around a call, and what the student's code leaves changed: generators, settings, the folder."""

from __future__ import annotations

import builtins
import logging
import os
import sys
import warnings
from contextlib import suppress
from types import BuiltinFunctionType
from typing import Any

from autograder.bridge.exceptions import is_exception, rebuild
from autograder.bridge.policy import Permits
from autograder.bridge.state import GENERATORS, SETTINGS, ProcessState, value_of
from autograder.candidate.loops import keyboard

_PRINT, _INPUT, _STDIN = print, input, sys.stdin


def _listens_for_warnings() -> bool:
    """Whether the test records warnings or turns them into errors. Otherwise they are no business of its."""
    recording = type(vars(warnings)["_showwarnmsg_impl"]) is BuiltinFunctionType
    return recording or (bool(warnings.filters) and warnings.filters[0][0] == "error")


class TestSurroundings:
    """A generator's state goes to the candidate only once the test has seeded or read it, or both sides draw from it.

    Until then each has its own, so that the student's code cannot work out the test's random inputs.
    """

    __test__ = False

    def __init__(self, permits: Permits, candidate_folder: str) -> None:
        self._permits, self._home, self._candidate_folder = permits, os.getcwd(), candidate_folder
        self._state = ProcessState()
        self._usual: dict[str, Any] = {}
        self._forwarded = False, False, False, False
        self.hears_logs = False  # the test has made a handler for them
        self._linked: set[str] = set()
        self._displaced: dict[str, Any] = {}  # the test's own values, where the student's have been taken on
        self._isolated = False
        self.bent = False  # the test has gone on with a setting that only this student's code has changed

    def begin_run(self) -> None:
        """This was built before the fork, and what has changed since is not the test's doing."""
        self._state.mark()

    def begin_check(self, isolated: bool, lasting: bool) -> None:
        """Unless state is `lasting`, what the student's code did in one check cannot steer the next."""
        for name, value in () if lasting else self._displaced.items():
            with suppress(Exception):
                self._state.write(name, value_of(name), value)
        if not lasting:
            self._linked.clear()
        self._displaced.clear()
        self._isolated, self.bent, self.hears_logs = isolated, False, False
        self._state.mark()

    def link(self, generator: str) -> None:
        self._linked.add(generator)
        self._state.forget(generator)

    def news(self) -> list[tuple[Any, ...]]:
        news: list[tuple[Any, ...]] = []
        now = builtins.print is not _PRINT, sys.stdin is not _STDIN, _listens_for_warnings(), self.hears_logs
        if now != self._forwarded:
            topics = zip(("print", "stdin", "warnings", "logs"), now, self._forwarded, strict=True)
            news += [(topic, wanted) for topic, wanted, before in topics if wanted != before]
            self._forwarded = now
        for name, old in self._state.changes():
            if name in GENERATORS:
                self.bent |= name in self._displaced and not self._permits.allow(f"sets {name}")
                news += [("setting", name, old, value_of(name), False)] if name in self._linked else []
            elif name != "warning filters" and old != (new := value_of(name)):  # warnings are forwarded instead
                is_usual = new == self._usual.setdefault(name, old)
                if name == "folder" and (new + "/").startswith(self._home + "/"):
                    new = self._candidate_folder + new[len(self._home) :]
                news.append(("setting", name, old, new, is_usual))
        return news

    def adopt(self, name: str, old: Any, new: Any) -> None:
        """The student's code has changed a setting. All three arguments are hostile."""
        setting = SETTINGS[name]
        is_expected = self._permits.allow(f"sets {name}")
        if setting.library not in sys.modules or (self._isolated and not is_expected):
            return
        self._displaced.setdefault(name, value_of(name))
        if name in GENERATORS:
            self._linked.add(name)
        self.bent |= setting.bends and not is_expected
        with suppress(Exception):  # then the setting stays as it was
            self._state.write(name, setting.defuse(old), self._here(new) if name == "folder" else setting.defuse(new))

    def _here(self, folder: str) -> str:
        relative = os.path.relpath(folder, self._candidate_folder)
        if relative.startswith(".."):
            return "/"
        with suppress(OSError):
            os.makedirs(os.path.join(self._home, relative), exist_ok=True)
        return os.path.join(self._home, relative)

    def perform(self, operation: str, *arguments: Any) -> Any:
        """The student's code prints, reads or warns where the test has put something of its own."""
        match operation, arguments:
            case "print", (tuple(values), dict(options)) if builtins.print is not _PRINT:
                streams = {"file": getattr(sys, options["file"])} if options.get("file") in ("stdout", "stderr") else {}
                return builtins.print(*values, **options | streams)
            case "log", (str(name), int(level), str(message)):
                return logging.getLogger(name).log(level, message)
            case keyboard.IS_SETTLED, ():
                return keyboard.is_settled(_INPUT, _STDIN)
            case "input", _:
                if builtins.input is _INPUT and sys.stdin is _STDIN:
                    raise EOFError("there is no one to answer input() during grading")
                return builtins.input(*arguments)
            case "stdin", ("read" | "readline" as method, int() | None as size) if sys.stdin is not _STDIN:
                return getattr(sys.stdin, method)(size)
            case "warn", (category, str(text)) if _listens_for_warnings():
                known = is_exception(category) and issubclass(category, Warning)
                return warnings.warn(rebuild(category if known else Warning, (text,), text), stacklevel=1)  # type: ignore[call-overload]
        raise PermissionError("not allowed")
