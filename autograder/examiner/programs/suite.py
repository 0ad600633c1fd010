"""A course's own pytest or unittest suite, run one check at a time against a student's modules.

Most suites are collected once, with their imports of the student's modules put off (see inert.py). Any other is
collected beside the reference's files to learn its checks, and again for each student.
"""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import chdir, nullcontext, suppress
from fractions import Fraction
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks
from _pytest.tmpdir import tmppath_result_key
from _pytest.warnings import catch_warnings_for_item

from autograder.bridge.ambient import seed_everything
from autograder.bridge.policy import Cause, Refusal
from autograder.bridge.proxy import is_proxy
from autograder.bridge.wire import BridgeBroken
from autograder.errors import AutograderError
from autograder.examiner.context import Context
from autograder.examiner.files import USES_FILES
from autograder.examiner.handed_in import guard_handed_in
from autograder.examiner.messages import Check, Setup, Step
from autograder.examiner.patches import PATCHES
from autograder.examiner.programs import doctests, gradescope
from autograder.examiner.programs.direct import cleaning_up_after_a_time_out, direct_call
from autograder.examiner.programs.elsewhere import Elsewhere
from autograder.examiner.programs.importer import Importer
from autograder.examiner.programs.loading import Missing, first_missing, missing_for
from autograder.examiner.programs.project import Project
from autograder.examiner.programs.stand_ins import StandIn
from autograder.examiner.pytests import plugin
from autograder.examiner.pytests.collecting import Collector, case_keys
from autograder.examiner.safe_files import copy_file, remove
from autograder.results import exact

_LOADING = "loading"  # in a check's policy: what the reference needed while the tests were loaded
_CLEAN_UP = "clean-up"  # in a check's policy: the clean-up after it fails for the reference too
_SET_UP = ("setUp", "setUpClass", "setup_method", "setup_class")


class ProgramSuite(Collector):
    guards_arguments = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._project = project = Project(setup)
        self._importer = Importer(project)
        self._subjects = plugin.Subjects(None, None, Path(project.stage), setup.seed)
        self._load_errors: dict[str, BaseException] = {}  # by the file or folder that could not be collected
        self._fixture_permits: dict[Any, set[str]] = {}
        self._context: Context
        os.environ["PY_IGNORE_IMPORTMISMATCH"] = "1"  # a test's `__file__` lies in the working folder
        for name in project.top_names:
            sys.modules.pop(name, None)
        gradescope.install()
        doctests.use_instructors_examples(project)
        self._importer.install()
        items = self._collect_once()
        self._is_collected = items is not None
        self._keys: dict[str, tuple[str, int]] = {}
        self._items = case_keys(self._collect_beside_reference() if items is None else items)
        self._cases = Counter(function for function, _ in self._items)
        self.checks = list(self._checks())
        self._next_keys = dict(pairwise(self._keys.values()))
        if self.problems or not (self.checks or setup.visible):
            raise AutograderError("\n".join(dict.fromkeys(self.problems)) or "They have no test that runs.")
        if not self._is_collected:
            self._importer.forget(setup.solved_dir)
            self._prepare(project.stage)

    def _prepare(self, root: str) -> None:
        options = ["--assert=plain", "--noconftest", *(["-p", "pytest_mock"] if find_spec("pytest_mock") else [])]
        tests = (path.read_bytes() for path in Path(root).rglob("*test*.py"))
        options += ["-p", "logging"] if any(b"caplog" in text for text in tests) else []  # it slows every check
        self.new_session(root, options, lambda: nullcontext(self._subjects))
        self.config.pluginmanager._noconftest = False  # each is loaded as its folder is collected

    def _collect(self) -> list[Any]:
        self._importer.is_loading = True
        try:
            items = self.collect([str(self.config.rootpath / path) for path in self._project.tests])
        finally:
            self._importer.is_loading = False
        self._direct = {item: direct_call(item) for item in items}
        return items

    def _collect_once(self) -> list[Any] | None:
        """The items for all students, or None if the tests do too much as they are imported."""
        self._prepare(self._project.stage)
        self._importer.puts_off = True
        items = self._collect()
        self._importer.puts_off = False
        if not (self._importer.met_active_module or self.problems):
            return items
        self._importer.forget(self._project.stage)
        self.problems.clear()
        self._load_errors.clear()
        return None

    def _collect_beside_reference(self) -> list[Any]:
        self._project.folder = solved = self._setup.solved_dir
        sys.path[:0] = [os.path.join(solved, root) for root in self._project.roots]
        with chdir(solved):
            self._prepare(solved)
            items = self._collect()
        self._project.folder = self._project.stage
        return items

    def _checks(self) -> Iterator[Check]:
        """A test that is skipped or expected to fail is no check, and is worth nothing."""
        for key, item in self._items.items():
            function = item.function
            is_off = getattr(function, "__unittest_expecting_failure__", False) or any(
                getattr(each, "__unittest_skip__", False) for each in (function, item.cls)
            )
            if is_off or evaluate_skip_marks(item) or evaluate_xfail_marks(item):
                continue
            id = item.nodeid if len(self._project.tests) > 1 else item.nodeid.partition("::")[2]
            self._keys[id] = key
            mark = item.get_closest_marker("question")
            usual = item.cls.__name__ if item.cls else item.path.stem
            points = self.points(item, self._cases[key[0]], self._weight(item))
            description = self.description(item, key[1])
            if getattr(function, "__visibility__", "") == "hidden":
                description = "a hidden test"
            if number := getattr(function, "__number__", ""):
                description = f"{number}) {description}"
            yield Check(id, str(mark.args[0]) if mark and mark.args else usual, description, points)

    def _weight(self, item: Any) -> Fraction:
        try:
            return exact(
                getattr(item.function, "__weight__", int(not hasattr(item.function, "__leaderboard_column__")))
            )
        except ValueError:
            return Fraction(-1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> Any:
        if is_proxy(obj) or type(obj) in (Missing, StandIn):  # nothing of the student's is a test
            return []
        if name == "load_tests" and isinstance(collector, pytest.Module):
            self._importer.met_active_module |= self._importer.puts_off
            if self._importer.puts_off or first_missing(vars(collector.obj)) is not None:
                return []
            return list(doctests.doctest_items(collector, obj))
        return None

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.Module):  # one of the same name may lie in another folder
            known = sys.modules.get(collector.path.stem)
            if known and self._project.relative(known.__file__ or "") != collector.nodeid:
                del sys.modules[collector.path.stem]

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            error = call.excinfo.value
            while type(error).__module__.startswith("_pytest") and error.__cause__:
                error = error.__cause__
            self._load_errors[node.nodeid.removeprefix(".")] = error

    def is_test_file(self, filename: str) -> bool:
        return filename.startswith(self._project.stage)

    def start(self, context: Context) -> None:
        self._context = self._importer.context = context
        if not context.job.steps:
            return
        project, bridge = self._project, context.bridge
        if bridge is None and self._importer.has_put_off_a_star:  # beside the code, it can bind any name
            self._is_collected = False
            self._importer.forget(project.stage)
            sys.path[sys.path.index(project.stage)] = ""
            self._prepare(project.stage)
        project.folder = os.getcwd()
        self._subjects.assignment_dir = Path(project.folder)
        for folder in {os.path.dirname(path) for path in project.tests} - {""}:
            os.makedirs(folder, exist_ok=True)
        gradescope.HANDED_IN.update(context.job.files)
        context.ask("program", "open", project.roots, project.top_names)
        if bridge:
            self.config._tmp_path_factory._basetemp = Path(context.candidate_folder)  # type: ignore[attr-defined]
            elsewhere = Elsewhere(context, project, self.is_test_file)
            elsewhere.install()
            self._importer.exec_elsewhere = elsewhere.execute
            self._fetch_files(context)
            known = (policy.texts.get(_LOADING, "") for policy in context.calibration.policies.values())
            bridge.begin(
                None if context.recording else frozenset(max(known, default="").split("\n")), seed=self._setup.seed
            )
        if self._is_collected:
            self._importer.is_loading = True
            self._importer.catch_up()
            self._importer.is_loading = False
        else:
            self._items = case_keys(self._collect())
        self._own_cases = Counter(function for function, _ in self._items)
        unneeded = {USES_FILES} if self._is_collected else ()  # only imports have run
        self._loading_permits = "\n".join(sorted(bridge.permits.used.difference(unneeded))) if bridge else ""
        if bridge:
            bridge.require_idle()
            bridge.end_check()
        # A forbidden function that is called on import counts for every check, as it has gone into the module.
        context.lasting_breaches = context.ask("end_check", ())[0]

    def _fetch_files(self, context: Context) -> None:
        """Put the student's files where the tests will look for them, before any of their code has run."""
        reads_files = any(USES_FILES in policy.operations for policy in context.calibration.policies.values())
        if context.recording or reads_files or not self._is_collected:
            assert context.bridge
            guard_handed_in(
                context.bridge.permits, (self._project.folder, context.candidate_folder), self._project.handed_in
            )
            for name in self._project.handed_in.intersection(context.job.files):
                with suppress(OSError):
                    remove(self._project.folder, name)
                copy_file(context.candidate_folder, name, self._project.folder, name)

    def run(self, step: Step) -> Fraction | None:
        context, importer = self._context, self._importer
        function, number = self._keys[step.check]
        item = self._items.get((function, number))
        seed = plugin.seed_for(step.check, self._setup.seed)
        context.begin(step, seed ^ 1)
        if context.recording:
            context.policy.texts[_LOADING] = self._loading_permits
        if item is None or self._own_cases[function] != self._cases[function]:
            raise self._recalled(self._why_not_collected(function))
        seed_everything(seed)
        importer.used_missing = None
        gradescope.SCORES.clear()
        if importer.has_missing and (missing := missing_for(self._functions(item), item.cls)) is not None:
            raise self._recalled(missing.__error__)
        if context.bridge and "caplog" in item.fixturenames:
            context.bridge.surroundings.hears_logs = True
        error = self._run_item(item)
        if context.bridge and context.recording:
            for fixture, permits in self._fixture_permits.items():
                context.bridge.permits.used.update(permits if fixture.cached_result else ())
        clean_up = self._clean_up((function, number))
        if importer.used_missing:
            raise self._recalled(importer.used_missing)
        error = error or clean_up
        if gradescope.SCORES and not isinstance(error, Refusal) and (weight := self._weight(item)):
            share = exact(float(gradescope.SCORES[-1])) / weight  # it stands even if the test then fails
            if share > 0 or error is None:
                context.printed.ending = str(error or "")
                return None if share >= 1 else share
        if error:
            raise error
        return None

    def _clean_up(self, key: tuple[str, int]) -> Refusal | None:
        """End the fixtures that the next check does not share. Their error is no one test's, so it is held."""
        following = self._items.get(self._next_keys.get(key, ("", 0)))
        try:
            self.session._setupstate.teardown_exact(following)
        except (BridgeBroken, KeyboardInterrupt):
            raise
        except BaseException as error:
            if self._context.recording:
                self._context.policy.texts[_CLEAN_UP] = "fails"
            if _CLEAN_UP not in self._context.policy.texts:
                return Refusal(Cause.CLEAN_UP, f"The clean-up raised {type(error).__name__}: {error}")
        return None

    def _why_not_collected(self, function: str) -> BaseException:
        errors = (error for place, error in self._load_errors.items() if function.startswith(place))
        file = os.path.join(self._project.folder, function.partition("::")[0])
        scopes = (vars(module) for module in self._importer.own_modules if vars(module).get("__file__") == file)
        missing = (each for each in map(first_missing, scopes) if each is not None)
        found = [*(each.__error__ for each in missing), *errors]
        return found[0] if found else Refusal(Cause.ONE_PROCESS, "With this code, the test has other cases.")

    def _recalled(self, error: BaseException) -> BaseException:
        """An error from the loading of the tests. The candidate is told, in case this machine is to blame for it."""
        if "from_student" in vars(error):
            self._context.ask("program", "recall", vars(error)["from_student"])
        return error

    def _functions(self, item: Any) -> list[Any]:
        """The test's function, and those that run before it."""
        fixtures = (each[-1].func for each in item._fixtureinfo.name2fixturedefs.values() if each)
        return [*fixtures, *(getattr(item.cls, name, None) for name in _SET_UP), item.function]

    def _run_item(self, item: Any) -> BaseException | None:
        """pytest's protocol without its reports. Fixtures of a class or a module last, as they do in a plain run."""
        with suppress(Exception):  # the checks that needed those fixtures are over
            self.session._setupstate.teardown_exact(item)
        if call := self._direct.get(item):
            try:
                call()
            except BaseException as error:
                return error
            return None
        self.error, hook = None, item.ihook
        item.stash[tmppath_result_key] = {}
        item.repr_failure = lambda *_, **__: ""
        marked = item.get_closest_marker("filterwarnings")
        with catch_warnings_for_item(self.config, hook, "runtest", item) if marked else nullcontext():
            try:
                hook.pytest_runtest_setup(item=item)
                with cleaning_up_after_a_time_out():
                    hook.pytest_runtest_call(item=item)
            except BaseException as error:
                self.error = self.error or error
            for caught in getattr(item, "_excinfo", None) or ():  # where unittest leaves its failures
                self.error = self.error or caught.value
            try:
                hook.pytest_runtest_teardown(item=item, nextitem=item.parent)
            except BaseException as error:
                self.error = self.error or error
        return self.error

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, Any]:
        """After a crash, a lasting fixture is made in a later check, so each check gets the permits that it needs."""
        bridge = self._context.bridge
        if fixturedef.scope == "function" or bridge is None:
            return (yield)
        earlier, bridge.permits.used = bridge.permits.used, set()
        try:
            return (yield)
        finally:
            self._fixture_permits[fixturedef] = set(bridge.permits.used)
            bridge.permits.used |= earlier
            PATCHES.keep()
