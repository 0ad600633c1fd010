"""Sends a probe's text to the candidate, with the imports that it uses and nothing else of the tests'."""

from __future__ import annotations

import ast
import inspect
from textwrap import dedent
from types import FunctionType
from typing import Any

from autograder.bridge.objects import library_name
from autograder.bridge.proxy import is_proxy
from autograder.examiner.context import RUNNING
from autograder.examiner.sending import is_given_module
from autograder.pysource.statements import statements


def run_in_candidate(function: FunctionType) -> Any:
    """The candidate's own version of the function, or with no bridge the function itself."""
    if (bridge := RUNNING.bridge) is None:
        return function
    sources: dict[str, str] = {}
    imports: dict[str, Any] = {}
    _gather(function.__name__, function, sources, imports)
    theirs = bridge.request("probe", function.__name__, sources, imports, function.__code__.co_filename[0] == "<")
    bridge.names[id(theirs)] = function.__name__
    return theirs


def _gather(name: str, function: FunctionType, sources: dict[str, str], imports: dict[str, Any]) -> None:
    definition = ast.parse(dedent(inspect.getsource(function))).body[0]
    if type(definition) is not ast.FunctionDef:
        raise TypeError("a probe must be written with def")
    definition.name, definition.decorator_list, definition.returns = name, [], None
    for node in ast.walk(definition):
        if type(node) is ast.arg:
            node.annotation = None
    sources[name] = ast.unparse(definition)
    enclosing = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    scope = function.__globals__ | {each: cell.cell_contents for each, cell in enclosing}
    for used in sorted(statements(sources[name], "probe")[0].reads & scope.keys() - {"__name__"}):  # a class reads it
        value = scope[used]
        if used in sources:
            continue
        if type(value) is FunctionType and vars(value).get("is_probe"):
            _gather(used, value.__wrapped__, sources, imports)  # type: ignore[attr-defined]
        elif is_proxy(value) or library_name(value) or is_given_module(value):
            imports[used] = value
        else:
            raise TypeError(
                f"the probe {name} uses {used}, which is the tests' own and could give an answer away. "
                "Pass it as an argument, or if it is a function mark it @probe too."
            )
