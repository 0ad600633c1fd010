"""Hidden or visible tests as real pytest: collected once, then run one check at a time."""

from __future__ import annotations

import inspect
import os
import re
from collections import Counter
from collections.abc import Generator
from contextlib import nullcontext, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import _prepareconfig
from _pytest.runner import runtestprotocol
from _pytest.warnings import catch_warnings_for_item

from autograder.bridge.ambient import seed_everything
from autograder.candidate.shell import Shell
from autograder.errors import AutograderError
from autograder.examiner.context import Context
from autograder.examiner.messages import Check, Setup, Step
from autograder.examiner.pytests import plugin
from autograder.examiner.pytests.subjects import ReferenceFixture, StudentFixture
from autograder.pysource.statements import statements
from autograder.results import exact

_UNUSED_PLUGINS = """
    cacheprovider doctest faulthandler junitxml logging pastebin setuponly setupplan stepwise terminal
    threadexception unraisableexception
"""
_PLAIN_MARKS = frozenset({"question", "points", "parametrize"})


class PytestSuite:
    guards_arguments = True

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._root = setup.folders[-1]
        self._problems: list[str] = []
        self._error: BaseException | None = None
        self._shell = Shell()
        self._shell.run_all(setup.reference, setup.seed)
        lines = (line for source, _ in setup.reference for line in statements(source))
        rebound = set[str]().union(*(line.declared_globals for line in lines))
        self._reference = ReferenceFixture(self._shell.namespace, rebound)
        self._subjects = plugin.Subjects(None, self._reference, Path(setup.assignment_dir), setup.seed)
        items = self._collect() if setup.test_files else []
        several_files = len({item.path for item in items}) > 1
        self._items = {item.nodeid if several_files else item.nodeid.partition("::")[2]: item for item in items}
        cases = Counter(map(_function_id, items))
        self.checks = [self._check(id, item, cases[_function_id(item)]) for id, item in self._items.items()]
        if self._problems:
            raise AutograderError("\n".join(dict.fromkeys(self._problems)))
        self._shared: dict[Any, Any] = {}
        self._direct = {item: arguments for item in items if (arguments := self._fixed_arguments(item)) is not None}

    def _collect(self) -> list[Any]:
        options = [f"--rootdir={self._root}", f"--confcutdir={self._root}", "--config-file", os.devnull]
        options += ["--capture=no", "--strict-markers", "--disable-plugin-autoload"]
        options += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
        seed_everything(self._setup.seed)
        try:
            self._config = _prepareconfig([*options, *self._setup.test_files], [plugin, self])
        except Exception as error:
            raise AutograderError(f"conftest.py cannot be loaded: {error}") from error
        self._config.stash[plugin.SUBJECTS] = lambda: nullcontext(self._subjects)
        self._config._do_configure()
        session = pytest.Session.from_config(self._config)
        self._config.hook.pytest_sessionstart(session=session)
        with suppress(pytest.UsageError):  # the collection report has the cause
            return list(session.perform_collect())
        return []

    def close(self) -> None:
        if self._setup.test_files:
            self._config._ensure_unconfigure()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            text = report.longreprtext or str(report.longrepr)
            # The lines of pytest's report that give a place in the tests, or the error itself.
            telling = re.findall(r"(?m)^(?:E .*|(?!.*(?:_pytest|importlib|ast\.py))\S.*:\d+: in .*)", text)
            self._problems.append(f"{report.nodeid} cannot be loaded:\n" + ("\n".join(telling) or text))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if call.excinfo and self._error is None:
            self._error = call.excinfo.value
        return report

    def _check(self, id: str, item: Any, cases: int) -> Check:
        where = f"{item.path.name}, line {(item.location[1] or 0) + 1}"
        mark, worth = item.get_closest_marker("question"), item.get_closest_marker("points")
        question = mark.args[0] if mark and mark.args else None
        if question not in self._setup.questions:
            found = f"belongs to {question!r}, which has no answer cell" if mark else "has no @pytest.mark.question"
            self._problems.append(f"{where}: the test {found}. The questions are {', '.join(self._setup.questions)}.")
        try:
            points = exact(worth.args[0]) if worth else Fraction(1)
        except (ValueError, IndexError):
            points = Fraction(-1)
        if points < 0:
            self._problems.append(f"{where}: @pytest.mark.points needs a number, 0 or more.")
        callspec = getattr(item, "callspec", None)
        described = (inspect.getdoc(item.obj) or item.originalname.removeprefix("test_").replace("_", " ")).split(
            "\n\n"
        )
        description = " ".join(described[0].split())
        if callspec:  # a case's own id may spell out its inputs
            description += f" (case {sum(_function_id(each) == _function_id(item) for each in self._before(item)) + 1})"
        return Check(id, str(question), description, points if callspec and worth in callspec.marks else points / cases)

    def _before(self, item: Any) -> list[Any]:
        items = list(self._items.values())
        return items[: items.index(item)]

    def _fixed_arguments(self, item: Any) -> dict[str, Any] | None:
        """Works out the fixtures that are the same for all students. None where only pytest's own set-up will do."""
        known = {"reference": self._reference, "assignment_dir": self._subjects.assignment_dir, "_subjects": None}
        parameters = getattr(getattr(item, "callspec", None), "params", {})
        simple = type(item) is pytest.Function and _is_plain(item.function)
        simple = simple and all(mark.name in _PLAIN_MARKS for mark in item.iter_markers())
        for name in item.fixturenames:
            fixture = _fixture(item, name)
            if name in parameters and fixture.func.__module__.startswith("_pytest"):
                known[name] = parameters[name]
            elif not (self._is_ours(item, name) or self._share(item, name, known) or name == "request"):
                simple = simple and _is_plain(getattr(fixture, "func", None)) and not _needs_pytest(fixture)
        return known if simple and "request" not in item._fixtureinfo.argnames else None

    def _is_ours(self, item: Any, name: str) -> bool:
        return name == "pytestconfig" or getattr(_fixture(item, name), "func", _fixture).__module__ == plugin.__name__

    def _share(self, item: Any, name: str, known: dict[str, Any]) -> bool:
        fixture = _fixture(item, name)
        if name in known or fixture is None:
            return name in known
        if fixture not in self._shared:
            if fixture.scope == "function" or self._is_ours(item, name) or _needs_pytest(fixture):
                return False
            if not _is_plain(fixture.func) or not all(self._share(item, each, known) for each in fixture.argnames):
                return False
            try:
                value = self._shared[fixture] = fixture.func(**{each: known[each] for each in fixture.argnames})
            except Exception:  # it fails again in each check that uses it, and is reported there
                return False
            fixture.func = lambda **_: value
        known[name] = self._shared[fixture]
        return True

    def is_test_file(self, filename: str) -> bool:
        return filename.startswith(self._root) and os.path.basename(filename) != "plugin.py"

    def start(self, context: Context) -> None:
        self._context = context
        self._subjects.student = StudentFixture(context)
        if context.bridge:
            context.bridge.student = self._subjects.student
        if context.candidate_folder and self._items:  # so that a test can hand `tmp_path` to the student's code
            self._config._tmp_path_factory._basetemp = Path(context.candidate_folder)  # type: ignore[attr-defined]

    def run(self, step: Step) -> None:
        try:
            self._run(self._items[step.check], step)
        finally:
            if bridge := self._context.bridge:  # one check's objects are no business of the next
                bridge.settle_inputs(restore=True)
                bridge.lender.take_back()

    def _run(self, item: Any, step: Step) -> None:
        context, seed = self._context, plugin.seed_for(item, self._setup.seed)
        context.begin(step, seed ^ 1)
        seed_everything(seed)
        self._reference.__begin__(context)
        if step.stand_ins:
            # Only a function can be a call-only handle. Data would be the answer itself.
            right = {name: self._shell.namespace.get(name) for name in step.stand_ins}
            context.ask("stand_in", {name: each for name, each in right.items() if inspect.isfunction(each)})
        if item in self._direct:
            # pytest's own set-up and reports take longer than most checks do.
            values = {**self._direct[item], "student": self._subjects.student}
            for name in item._fixtureinfo.initialnames:
                self._value(item, name, values)
            item.obj(**{name: values[name] for name in item._fixtureinfo.argnames})
            return
        self._error = None
        item.repr_failure = lambda *_, **__: ""
        marked = item.get_closest_marker("filterwarnings")
        with catch_warnings_for_item(self._config, item.ihook, "runtest", item) if marked else nullcontext():
            runtestprotocol(item, log=False)
        if self._error:
            raise self._error

    def _value(self, item: Any, name: str, values: dict[str, Any]) -> Any:
        if name not in values:
            fixture = _fixture(item, name)
            if name == "rng" and self._is_ours(item, name):
                values[name] = plugin.generator_for(item, self._setup.seed)
            elif name == "pytestconfig":
                values[name] = self._config
            else:
                values[name] = fixture.func(**{each: self._value(item, each, values) for each in fixture.argnames})
        return values[name]


def _function_id(item: Any) -> str:
    return f"{item.parent.nodeid}::{item.originalname}"


def _fixture(item: Any, name: str) -> Any:
    return (item._fixtureinfo.name2fixturedefs.get(name) or [None])[-1]


def _is_plain(function: Any) -> bool:
    special = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
    return inspect.isfunction(function) and not function.__code__.co_flags & special


def _needs_pytest(fixture: Any) -> bool:
    overrides_another = fixture.argname in fixture.argnames
    return overrides_another or "request" in fixture.argnames or fixture.func.__module__.startswith("_pytest")
