"""Examples in docstrings as checks. They come from the instructor's files, so a student cannot edit them away."""

from __future__ import annotations

import ast
import doctest
import sys
import unittest
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

import pytest

from autograder.bridge.policy import Cause, Refusal
from autograder.bridge.proxy import is_proxy
from autograder.examiner.programs.project import Project
from autograder.examiner.programs.stand_ins import StandIn
from autograder.pysource.lexical import words


def use_instructors_examples(project: Project) -> None:
    """Have `doctest` find a student's module's examples in its starter, or else in the reference."""
    usual = doctest.DocTestFinder.find

    def find(finder: Any, obj: Any, name: Any = None, *arguments: Any, **options: Any) -> Any:
        if is_proxy(obj):  # a function or a class of the student's
            module = sys.modules.get(str(obj.__module__))
            title = f"{obj.__module__}.{obj.__qualname__}"
            tests = find(finder, module, None, **options) if type(module) is StandIn else []
            if not (tests := [test for test in tests if f"{test.name}.".startswith(f"{title}.")]):
                raise Refusal(Cause.ONE_PROCESS, "The test runs examples that the student wrote.")
            return tests
        path = project.relative(getattr(obj, "__file__", "/")) if issubclass(type(obj), ModuleType) else None
        if not (path and project.is_students(path)):
            return usual(finder, obj, name, *arguments, **options)
        given = dict(_docstrings(project.tree(path), name or obj.__name__))
        solved = dict(_docstrings(project.tree(path, solved=True), name or obj.__name__))
        tests = []
        for title in sorted(given):  # a helper that only the reference has is not asked for
            text = next((each[title] for each in (given, solved) if ">>>" in each.get(title, "")), "")
            scope = {"__name__": obj.__name__, **dict(_members(obj, words(text), project, path))}
            scope |= options.get("extraglobs") or {}
            tests += [finder._parser.get_doctest(text, scope, title, path, 0)] if text else []
        return tests

    doctest.DocTestFinder.find = find  # type: ignore[method-assign,assignment]


def _members(module: Any, names: frozenset[str], project: Project, path: str) -> Iterator[tuple[str, Any]]:
    given = project.given_values(names, path)
    for name in sorted(names & {*project.solved_names, *project.origins(path)}):
        with suppress(AttributeError):
            yield name, given[name] if name in given else getattr(module, name)


def _docstrings(node: Any, name: str) -> Iterator[tuple[str, str]]:
    yield name, ast.get_docstring(node, clean=False) or ""
    for child in node.body if isinstance(node, ast.Module | ast.ClassDef) else ():
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _docstrings(child, f"{name}.{child.name}")


def doctest_items(collector: pytest.Collector, load_tests: Any) -> Iterator[pytest.Function]:
    """pytest knows nothing of unittest's `load_tests`, which is how a suite takes in doctests."""
    pending = [load_tests(unittest.TestLoader(), unittest.TestSuite(), None) or ()]
    for test in pending:
        if isinstance(test, doctest.DocTestCase):
            yield pytest.Function.from_parent(collector, name=test.id(), callobj=_as_function(test))
        elif not isinstance(test, unittest.TestCase):
            pending += list(test)


def _as_function(case: doctest.DocTestCase) -> Any:
    def examples() -> None:
        result = case.run(unittest.TestResult())
        for _, report in (result.failures + result.errors) if result else ():
            raise AssertionError(report[max(0, report.find("Failed example")) :].strip())

    examples.__doc__ = f"the examples of {case.id()}"
    return examples
