"""Makes what a test has set up around a call hold here: settings, and its own `print`, `input`, warnings and logs."""

from __future__ import annotations

import io
import logging
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from autograder.bridge.ambient import seed_everything
from autograder.bridge.objects import swap_attribute
from autograder.bridge.state import GENERATORS, ProcessState, value_of
from autograder.candidate.loops.keyboard import forwarded_input

_TEXT = logging.Formatter()  # the message, then any traceback


class Surroundings:
    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask, self._print = ask, print
        self.builtins: dict[str, Any] = {"input": forwarded_input(ask)}
        self._state, self._in_check = ProcessState(), False
        self._own: dict[str, Any] = {}  # the student's settings that the test's have displaced
        self._forwarding, self._logging = ExitStack(), ExitStack()
        self._news: list[tuple[Any, ...]] = []

    def begin_check(self, seed: int | None, home: str) -> None:
        if seed is not None:
            seed_everything(seed)
        self._state.mark()
        self._in_check = True
        if home and (folder := value_of("folder")) not in (home, None):  # a cell has moved
            self._news.append(("setting", "folder", home, folder))

    def end_check(self) -> None:
        self._in_check = False

    def news(self) -> list[tuple[Any, ...]]:
        """What the student's code has changed since the last message."""
        news, self._news = self._news, []
        if self._in_check:
            news += [("setting", name, old, value_of(name)) for name, old in self._state.changes()]
        return news

    def hear(self, topic: str, *details: Any) -> None:
        if topic == "setting":
            self._set(*details)
        elif topic == "print":
            self.builtins["print"] = self._forwarded_print if details[0] else self._print
        elif topic == "stdin":
            sys.stdin = _ForwardedInput(self._ask) if details[0] else sys.__stdin__
        elif topic == "logs":
            self._forward_logs(details[0])
        elif topic == "warnings":
            self._forward_warnings(details[0])

    def _set(self, name: str, old: Any, new: Any, is_usual: bool) -> None:
        """When the test goes back to its usual value, the student's own holds again."""
        if is_usual and name in self._own:
            old, new = value_of(name), self._own.pop(name)
        elif not is_usual and name not in GENERATORS and name not in self._own:
            with suppress(KeyError):  # its library is not loaded
                self._own[name] = value_of(name)
        if name == "folder":
            with suppress(OSError):
                os.makedirs(new, exist_ok=True)
        with suppress(Exception):  # the reference then fails too, if it matters
            self._state.write(name, old, new)

    def _forward_warnings(self, wanted: bool) -> None:
        self._forwarding.close()
        if wanted:
            self._forwarding.enter_context(warnings.catch_warnings(action="always"))
            vars(warnings)["showwarning"] = lambda text, category, *_: self._ask("warn", category, str(text))
        self._state.mark()

    def _forward_logs(self, wanted: bool) -> None:
        """Every record goes, since it is the test's loggers that have the levels and handlers."""
        self._logging.close()
        if wanted:
            forwarding = {
                "isEnabledFor": lambda logger, level: True,
                "handle": lambda logger, record: self._ask("log", record.name, record.levelno, _TEXT.format(record)),
            }
            for name, method in forwarding.items():
                self._logging.callback(setattr, logging.Logger, name, swap_attribute(logging.Logger, name, method))

    def _forwarded_print(self, *values: Any, **options: Any) -> None:
        if options.get("file") in (None, sys.stdout, sys.stderr):
            if options.get("file") is not None:
                options["file"] = "stderr" if options["file"] is sys.stderr else "stdout"
            self._ask("print", values, options)
        else:
            self._print(*values, **options)


class _ForwardedInput(io.TextIOBase):
    def __init__(self, ask: Callable[..., Any]) -> None:
        self._ask = ask

    def read(self, size: int | None = -1) -> Any:
        return self._ask("stdin", "read", size)

    def readline(self, size: int | None = -1) -> Any:
        return self._ask("stdin", "readline", size)
