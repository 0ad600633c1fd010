"""`eval` and `exec` in a test cell. Text that the reference's run did not meet may be the student's, and runs there."""

from __future__ import annotations

import ast
import builtins
import sys
from types import CodeType
from typing import Any

from autograder.examiner.cells.names import Names, digest
from autograder.examiner.cells.notebook import Globals
from autograder.examiner.cells.source import names_used
from autograder.examiner.context import Context
from autograder.pysource.statements import statements


class Evaluation:
    def __init__(self, context: Context, names: Names) -> None:
        self._context, self._names = context, names
        self._compiled: dict[CodeType, tuple[str, str]] = {}

    def builtins(self) -> dict[str, Any]:
        return {
            "eval": lambda *arguments: self._run("eval", *arguments),
            "exec": lambda *arguments: self._run("exec", *arguments),
            "compile": self._compile,
        }

    def _compile(self, source: Any, filename: str, mode: str, *options: Any, **keywords: Any) -> Any:
        code = compile(source, filename, mode, *options, **keywords | {"dont_inherit": True})
        if type(code) is CodeType:
            self._compiled[code] = "eval" if mode == "eval" else "exec", _text(source)
        return code

    def _run(self, function: str, source: Any, outer: Any = None, inner: Any = None) -> Any:
        function, text = self._compiled[source] if type(source) is CodeType else (function, _text(source))
        scope, caller = self._names.globals, sys._getframe(2)
        if outer is None:
            outer, inner = caller.f_globals, caller.f_locals if inner is None else inner
        outer, inner = (scope if isinstance(each, Globals) else each for each in (outer, inner))
        known = self._context.policy.texts
        key = f"evaluated {digest(text.encode(errors='replace')).hex()}"
        if self._context.recording:
            lines = statements(text.strip(), "test")
            known[key] = ""
            known |= {f"{verb} {name}": "" for line in lines for verb, name in _uses(names_used(line), line.binds)}
        if key in known:
            return getattr(builtins, function)(source, outer, inner)
        if outer is not scope:  # the test chose these names for the text to use
            outer.pop("__builtins__", None)
            return self._context.ask("evaluate", function, text, (outer, inner), {})
        at_hand = {**scope, **(inner or {})}
        given = {name: value for name, value in at_hand.items() if f"reads {name}" in known}
        value = self._context.ask("evaluate", function, text, (), given)
        for name in [name for name in scope if f"binds {name}" in known]:
            del scope[name]
        return value


def _uses(read: set[str], bound: frozenset[str]) -> list[tuple[str, str]]:
    return [("reads", name) for name in read] + [("binds", name) for name in bound]


def _text(source: Any) -> str:
    if type(source) is str:
        return source
    if type(source) is bytes:
        return source.decode()
    if issubclass(type(source), ast.AST):
        return ast.unparse(source)
    raise TypeError(f"expected source code as a string, but got an object of type {type(source).__name__}")
