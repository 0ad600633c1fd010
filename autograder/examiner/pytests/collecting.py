"""What every suite of real pytest does alike: start a session, collect its items, and say what each is worth."""

from __future__ import annotations

import inspect
import os
import re
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import pytest
from _pytest.config import _prepareconfig

from autograder.bridge.ambient import seed_everything
from autograder.errors import AutograderError
from autograder.examiner.messages import Setup
from autograder.examiner.pytests import plugin
from autograder.results import exact

_UNUSED_PLUGINS = """
    cacheprovider doctest faulthandler junitxml logging pastebin setuponly setupplan stepwise terminal
    threadexception unraisableexception
"""


class Collector:
    """It is also a plugin of its session, which is how it hears of problems and failures."""

    config: pytest.Config
    session: pytest.Session

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.problems: list[str] = []
        self.error: BaseException | None = None  # the first that the current test has raised

    def new_session(self, root: str, options: list[str], subjects: Callable[[], Any]) -> None:
        usual = [f"--rootdir={root}", f"--confcutdir={root}", "--config-file", os.devnull]
        usual += ["--capture=no", "--disable-plugin-autoload", *(f"-pno:{name}" for name in _UNUSED_PLUGINS.split())]
        seed_everything(self._setup.seed)
        # In a student's own session these may be set, for other tests.
        set_aside = {name: os.environ.pop(name) for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS") if name in os.environ}
        try:
            self.config = _prepareconfig([*usual, *options], [plugin, self])
        except Exception as error:
            raise AutograderError(f"conftest.py cannot be loaded: {error}") from error
        finally:
            os.environ.update(set_aside)
        self.config.stash[plugin.SUBJECTS] = subjects
        self.config._do_configure()
        self.session = pytest.Session.from_config(self.config)
        self.config.hook.pytest_sessionstart(session=self.session)

    def collect(self, files: list[str]) -> list[Any]:
        with suppress(pytest.UsageError):  # the collection report has the cause
            return list(self.session.perform_collect(files)) if files else []
        return []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            text = report.longreprtext or str(report.longrepr)
            # The lines of pytest's report that give a place in the tests, or the error itself.
            telling = re.findall(r"(?m)^(?:E .*|(?!.*(?:_pytest|importlib|ast\.py))\S.*:\d+: in .*)", text)
            self.problems.append(f"{report.nodeid} cannot be loaded:\n" + ("\n".join(telling) or text))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if call.excinfo and self.error is None:
            self.error = call.excinfo.value
        return report

    def points(self, item: Any, cases: int, usual: Fraction = Fraction(1)) -> Fraction:
        """A test's points are shared among its cases, unless a case has a mark of its own."""
        worth, callspec = item.get_closest_marker("points"), getattr(item, "callspec", None)
        try:
            points = exact(worth.args[0]) if worth else usual
        except (ValueError, IndexError):
            points = Fraction(-1)
        if points < 0:
            what = "@pytest.mark.points" if worth else "its weight"
            self.problems.append(f"{place_of(item)}: {what} needs a number, 0 or more.")
        return points if callspec and worth in callspec.marks else points / cases

    def description(self, item: Any, case: int) -> str:
        text = inspect.getdoc(item.obj) or item.originalname.removeprefix("test_").replace("_", " ")
        description = " ".join(text.split("\n\n")[0].split())
        # A case's own id may spell out its inputs.
        return f"{description} (case {case + 1})" if hasattr(item, "callspec") else description


def place_of(item: Any) -> str:
    return f"{item.path.name}, line {(item.location[1] or 0) + 1}"


def case_keys(items: list[Any]) -> dict[tuple[str, int], Any]:
    """The items by their function and their number among its cases."""
    seen, found = Counter[str](), {}
    for item in items:
        function = f"{item.parent.nodeid}::{item.originalname}"
        found[function, seen[function]] = item
        seen[function] += 1
    return found
