"""The verdicts of ordinary Python: one separate process that runs tests and answers together, without autograder."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.faithfulness.cases import Batch, Format, inside, join, written

_ENVIRONMENT = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "MPLBACKEND": "Agg",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_FIXTURES = """
from importlib import import_module
import pytest

@pytest.fixture
def student():
    return import_module("student")

@pytest.fixture
def reference():
    return import_module("reference")
"""
# Cells are files so that `inspect.getsource` works, as it does in a notebook.
_RUN_CELLS = """
import ast, asyncio, json, os, sys, types
from pathlib import Path

script, main = sys.modules["__main__"], types.ModuleType("__main__")
sys.modules["__main__"] = main
sys.path.insert(0, os.getcwd())
root, errors = Path.cwd().parent, {}
for path in sorted((root / "cells").iterdir()):
    code = compile(path.read_text(), path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    try:
        if coroutine := eval(code, vars(main)):
            asyncio.run(coroutine)
        errors[path.stem] = ""
    except BaseException as error:
        errors[path.stem] = f"{type(error).__name__}: {error}"
(root / "errors.json").write_text(json.dumps(errors))
"""


def plain_errors(batch: Batch) -> list[str]:
    """For each question, why its test fails, or "" if it passes."""
    return _run_pytest(batch) if batch.format is Format.NATIVE else _run_cells(batch)


def _run_pytest(batch: Batch) -> list[str]:
    work = {
        "student.py": join(each.answer for each in batch.questions),
        "reference.py": join(each.reference for each in batch.questions),
        "plain_fixtures.py": _FIXTURES,
    }
    files = inside("work", work | batch.released_files()) | inside("tests", batch.pytest_files())
    with written(files | {"pytest.ini": "[pytest]\nmarkers = question"}) as root:
        report = root / "report.xml"
        options = ["-p", "plain_fixtures", "--assert=plain", "--tb=native", f"--basetemp={root / 'tmp'}"]
        _python(root, "-m", "pytest", *options, f"--junitxml={report}", "../tests", may_exit_with=1)
        tests = {each.get("name"): each for each in ElementTree.parse(report).iter("testcase")}
    return ["".join(fault.attrib["message"] for fault in tests[f"test_{each.name}"]) for each in batch.questions]


def _run_cells(batch: Batch) -> list[str]:
    files = inside("work", batch.released_files()) | {"run.py": _RUN_CELLS}
    for number, question in enumerate(batch.questions):
        files[f"cells/{number:06}-answer.py"] = question.answer
        files |= {f"cells/{number:06}-test-{name}.py": test for name, test in question.checks.items()}
    with written(files) as root:
        _python(root, "../run.py")
        errors = json.loads((root / "errors.json").read_text())
    return [
        "".join(errors[f"{number:06}-test-{name}"] for name in question.checks)
        for number, question in enumerate(batch.questions)
    ]


def _python(root: Path, *arguments: str, may_exit_with: int = 0) -> None:
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=root / "work",
        env=os.environ | _ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, may_exit_with):
        raise RuntimeError(f"The plain run broke down:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
