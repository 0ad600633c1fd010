"""Hidden or visible tests as real pytest: collected once, then run one check at a time."""

from __future__ import annotations

import inspect
import os
import sys
from collections import Counter
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from _pytest.warnings import catch_warnings_for_item

from autograder.bridge.ambient import seed_everything
from autograder.bridge.frozen import clone, freeze
from autograder.candidate.shell import Shell
from autograder.errors import AutograderError
from autograder.examiner.context import Context
from autograder.examiner.handed_in import guard_handed_in
from autograder.examiner.messages import Check, Setup, Step
from autograder.examiner.pytests import plugin
from autograder.examiner.pytests.collecting import Collector, case_keys, place_of
from autograder.examiner.pytests.evaluation import evaluate_text
from autograder.examiner.pytests.subjects import ReferenceFixture, StudentFixture
from autograder.pysource.names import names_in
from autograder.pysource.statements import statements

_PLAIN_MARKS = frozenset({"question", "points", "parametrize"})


class PytestSuite(Collector):
    guards_arguments = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._root = setup.folders[-1]
        self._shell = Shell()
        self._variables = self._run_reference()
        lines = (line for source, _ in setup.reference for line in statements(source))
        rebound = set[str]().union(*(line.declared_globals for line in lines))
        self._reference = ReferenceFixture(self._shell.namespace, rebound)
        self._subjects = plugin.Subjects(None, self._reference, Path(setup.assignment_dir), setup.seed)
        items = self._collect() if setup.test_files else []
        several_files = len({item.path for item in items}) > 1
        self._items = {item.nodeid if several_files else item.nodeid.partition("::")[2]: item for item in items}
        keys = {item: key for key, item in case_keys(items).items()}
        cases = Counter(function for function, _ in keys.values())
        self.checks = [self._check(id, item, keys[item][1], cases[keys[item][0]]) for id, item in self._items.items()]
        if self.problems:
            raise AutograderError("\n".join(dict.fromkeys(self.problems)))
        self._questions = {check.id: check.question for check in self.checks}
        in_place = {name for variables in self._variables.values() for name in variables}
        self._last_values = {name: value for name, value in self._shell.namespace.items() if name in in_place}
        modules = (each for each in sys.modules.values() if type(each) is ModuleType)
        self._test_modules = [each for each in modules if self.is_test_file(vars(each).get("__file__") or "")]
        self._shared: dict[Any, Any] = {}
        self._direct = {item: arguments for item in items if (arguments := self._fixed_arguments(item)) is not None}

    def _run_reference(self) -> dict[str, dict[str, Any]]:
        """Returns a copy of each question's variables as they stood below its answer."""
        setup, namespace, found = self._setup, self._shell.namespace, {}
        self._shell.load(setup.reference, setup.seed)
        for question, (stop, names) in sorted(setup.reference_stops.items(), key=lambda item: item[1]):
            self._shell.run(stop)
            found[question] = {name: clone(namespace[name]) for name in names if name in namespace}
        self._shell.run(len(setup.reference))
        return found

    def _collect(self) -> list[Any]:
        options = ["--strict-markers", *self._setup.test_files]
        self.new_session(self._root, options, lambda: nullcontext(self._subjects))
        return self.collect(self._setup.test_files)

    def close(self) -> None:
        if self._setup.test_files:
            self.config._ensure_unconfigure()

    def _check(self, id: str, item: Any, case: int, cases: int) -> Check:
        mark = item.get_closest_marker("question")
        question = mark.args[0] if mark and mark.args else None
        if question not in self._setup.questions:
            found = f"belongs to {question!r}, which has no answer cell" if mark else "has no @pytest.mark.question"
            known = ", ".join(self._setup.questions)
            self.problems.append(f"{place_of(item)}: the test {found}. The questions are {known}.")
        functions = [item.function, *(getattr(_fixture(item, name), "func", None) for name in item.fixturenames)]
        mentions = frozenset(name for each in functions if inspect.isfunction(each) for name in names_in(each.__code__))
        return Check(id, str(question), self.description(item, case), self.points(item, cases), mentions=mentions)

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
            context.bridge.special.student = self._subjects.student
            for module in self._test_modules:
                for name in ("eval", "exec"):
                    vars(module).setdefault(name, partial(evaluate_text, context.bridge, name))
            if handed_in := self._setup.editable_files:
                guard_handed_in(context.bridge.permits, (os.getcwd(), context.candidate_folder), handed_in)
        if context.candidate_folder and self._items:  # so that a test can hand `tmp_path` to the student's code
            self.config._tmp_path_factory._basetemp = Path(context.candidate_folder)  # type: ignore[attr-defined]

    def run(self, step: Step) -> None:
        try:
            self._run(self._items[step.check], step)
        finally:
            if bridge := self._context.bridge:  # one check's objects are no business of the next
                bridge.settle_inputs(restore=True)
                bridge.lender.take_back()

    def _run(self, item: Any, step: Step) -> None:
        context, seed = self._context, plugin.seed_for(item.name, self._setup.seed)
        context.begin(step, seed ^ 1)
        seed_everything(seed)
        self._reference.__begin__(context)
        variables = self._variables.get(self._questions[step.check], {})
        if not step.counts:  # only in the second run, when the variable's own verdict is settled
            for name in (name for name in step.stand_ins if freeze(variables.get(name, self)) is not None):
                context.ask("bind", name, clone(variables[name]))
            return
        self._shell.namespace.update(self._last_values | variables)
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
        self.error = None
        item.repr_failure = lambda *_, **__: ""
        marked = item.get_closest_marker("filterwarnings")
        with catch_warnings_for_item(self.config, item.ihook, "runtest", item) if marked else nullcontext():
            try:
                runtestprotocol(item, log=False)
            except KeyboardInterrupt:  # the time limit; pytest takes it for the end of the session, and skips this
                item._request, item.funcargs = False, None
                with suppress(Exception):
                    self.session._setupstate.teardown_exact(None)
                raise
        if self.error:
            raise self.error

    def _value(self, item: Any, name: str, values: dict[str, Any]) -> Any:
        if name not in values:
            fixture = _fixture(item, name)
            if name == "rng" and self._is_ours(item, name):
                values[name] = plugin.generator_for(item, self._setup.seed)
            elif name == "pytestconfig":
                values[name] = self.config
            else:
                values[name] = fixture.func(**{each: self._value(item, each, values) for each in fixture.argnames})
        return values[name]


def _fixture(item: Any, name: str) -> Any:
    return (item._fixtureinfo.name2fixturedefs.get(name) or [None])[-1]


def _is_plain(function: Any) -> bool:
    special = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
    return inspect.isfunction(function) and not function.__code__.co_flags & special


def _needs_pytest(fixture: Any) -> bool:
    overrides_another = fixture.argname in fixture.argnames
    return overrides_another or "request" in fixture.argnames or fixture.func.__module__.startswith("_pytest")
