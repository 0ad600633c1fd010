"""Test cells that would run the student's text or files among the hidden tests, which are therefore held."""

from __future__ import annotations

import os
import re

from autograder.bridge.policy import Cause, Refusal
from autograder.examiner.cells.source import Line
from autograder.examiner.messages import Setup

_START_PROGRAMS = frozenset(
    {"subprocess", "check_output", "Popen", "popen", "system", "getoutput", "runpy", "run_path", "exec_module"}
)
_RUN_WHAT_THEY_FIND = re.compile(
    r"\b(testmod|run_docstring_examples|DocTestFinder|ipytest|sympify|parse_expr|(unit|py)test(\.| import .*)main)\b"
)
_PROGRAMS = (".py", ".sh", ".c", ".cpp", ".ipynb", "Makefile")


def refuse_running_their_code(line: Line, setup: Setup) -> None:
    if tools := _RUN_WHAT_THEY_FIND.search(line.statement.text):
        detail = f"The test uses {tools[0]}, which would run the student's text in the test's own process."
        raise Refusal(Cause.ONE_PROCESS, detail)
    if _START_PROGRAMS.isdisjoint(line.words) and not {"run_line_magic", "run"} <= line.words:
        return
    ours = {*setup.given_files, *setup.hidden_files} - {*setup.editable_files}
    for folder, _, files in os.walk("."):
        for path in (os.path.normpath(os.path.join(folder, file)) for file in files):
            if path.endswith(_PROGRAMS) and path not in ours:
                detail = f"The test starts a program, which could run the student's {path} among the hidden tests."
                raise Refusal(Cause.ONE_PROCESS, detail)
