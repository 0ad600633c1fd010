"""Runs the tests that need nothing of pytest without it, since its set-up takes longer than most of them do."""

from __future__ import annotations

import inspect
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from traceback import walk_tb
from typing import Any

import pytest

_PLAIN_MARKS = frozenset({"question", "points", "parametrize"})
_OF_A_CLASS = ("setUpClass", "tearDownClass")


def direct_call(item: Any) -> Callable[[], object] | None:
    """A function that runs the test and raises where it fails. None if only pytest's own protocol will do."""
    if any(mark.name not in _PLAIN_MARKS for mark in item.iter_markers()) or _has_hooks(item):
        return None
    cls, fixtures = item.cls, item._fixtureinfo.name2fixturedefs
    if cls and issubclass(cls, unittest.TestCase):
        usual = all(getattr(cls, name).__func__ is getattr(unittest.TestCase, name).__func__ for name in _OF_A_CLASS)
        is_bare = all(name.startswith("_unittest_setUpClass") or name == "request" for name in item.fixturenames)
        return partial(_run_case, cls, item.name) if usual and is_bare else None
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    is_given = all(
        name in parameters and fixtures[name][-1].func.__module__.startswith("_pytest") for name in item.fixturenames
    )
    is_plain = type(item) is pytest.Function and inspect.isfunction(item.function)
    is_plain = is_plain and not (
        inspect.iscoroutinefunction(item.function) or inspect.isasyncgenfunction(item.function)
    )
    return partial(item.obj, **parameters) if is_plain and is_given else None


def _has_hooks(item: Any) -> bool:
    conftests = item.config.pluginmanager._conftest_plugins
    return any(name.startswith(("pytest_runtest", "pytest_pyfunc")) for each in conftests for name in vars(each))


class _FirstError(unittest.TestResult):
    error: BaseException | None = None

    def addError(self, test: Any, err: Any) -> None:
        self.error = self.error or err[1]

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        self.error = self.error or (err and err[1])

    def addSkip(self, test: Any, reason: str) -> None:
        self.error = self.error or unittest.SkipTest(reason)


@contextmanager
def cleaning_up_after_a_time_out() -> Iterator[None]:
    """The time limit raises KeyboardInterrupt, after which unittest leaves what `setUp` did for the next test."""
    try:
        yield
    except KeyboardInterrupt as error:
        for (frame, _), (called, _) in pairwise(walk_tb(error.__traceback__)):
            if frame.f_code is unittest.TestCase.run.__code__:
                case = frame.f_locals["self"]
                if called.f_code.co_name == "_callTestMethod":
                    case.addCleanup(case.tearDown)  # the last one added runs first
                case.doCleanups()
        raise


def _run_case(cls: type[unittest.TestCase], name: str) -> None:
    with cleaning_up_after_a_time_out():
        cls(name).run(result := _FirstError())
    if result.error:
        raise result.error
