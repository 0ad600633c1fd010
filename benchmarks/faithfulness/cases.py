"""A test with its reference and one answer, and how many such cases are written out as one assignment.

The code of a case is written once for both formats:

- `$name` is a global name of the student's. A pytest test reads it from the `student` fixture, a test cell directly.
- `_ID` becomes the case's number, which keeps the names and files of different cases apart.
- Imports are added for the usual names in `IMPORTS`, and pytest's fixtures for those in `FIXTURES`.
- `NEXT_CELL` divides a notebook's test into two cells, both of which must pass.
- `given_ID.txt` is a released file and `hidden_ID.txt` lies beside the hidden tests. Both hold `DATA`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from typing import Self

ASSIGNMENT = "ps"
DATA = "3\n1\n2\n"
NEXT_CELL = "\n# next cell\n"
_MODULES = """abc array ast asyncio bisect builtins collections contextlib copy csv dataclasses datetime decimal enum
    fractions functools hashlib heapq inspect io itertools json logging math numbers os pickle pytest random re shutil
    sqlite3 statistics sympy sys tempfile time torch types typing unittest warnings"""
IMPORTS = {name: f"import {name}" for name in _MODULES.split()} | {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "nn": "from torch import nn",
    "sparse": "from scipy import sparse",
    "mock": "from unittest import mock",
    "Path": "from pathlib import Path",
}
# What a test cell writes in place of each fixture. A case that uses one with no such line is for pytest alone.
FIXTURES = {
    "monkeypatch": "with pytest.MonkeyPatch.context() as monkeypatch:",
    "tmp_path": "with tempfile.TemporaryDirectory() as folder:\n    tmp_path = Path(folder)",
    "reference": "",
    "capsys": "",
    "capfd": "",
    "caplog": "",
}
_STUDENT_NAME = re.compile(r"\$(\w+)")


class Format(StrEnum):
    NATIVE = "native"
    NBGRADER = "nbgrader"


@dataclass(frozen=True)
class Case:
    name: str
    test: str
    reference: str
    answer: str
    cell: str = ""  # the test as a notebook cell, where that is spelt differently
    in_helper: bool = False  # the test's body is a function in conftest.py, or in a module beside the notebook
    hidden: bool = True  # a test cell's lines are hidden ones

    def fits(self, format: Format) -> bool:
        needs_pytest = "__file__" in self.test or not all(FIXTURES[name] for name in _fixtures_in(self.test))
        return format is Format.NATIVE or bool(self.cell) or not needs_pytest

    def answered_by_reference(self) -> Self:
        return replace(self, answer=self.reference)


@dataclass(frozen=True)
class Question:
    """A case as real code in one format."""

    name: str
    test: str  # a test function, or the text of a test cell
    helper: str
    reference: str
    answer: str
    hidden: bool

    @property
    def checks(self) -> dict[str, str]:
        """The test's parts, by the name that each is graded under."""
        parts = self.test.split(NEXT_CELL)
        return {self.name + "_continued" * index: part for index, part in enumerate(parts)}


def render(case: Case, number: int, format: Format) -> Question:
    native = format is Format.NATIVE
    body = (case.test if native else case.cell or case.test).strip()
    name = f"{_STUDENT_NAME.findall(case.reference + body)[0]}_{number}"
    if not native:
        body = body.replace('mock.patch.object(student, "', 'mock.patch("__main__.')
        body = re.sub(r"\bstudent\b", 'sys.modules["__main__"]', body)

    def spelt(code: str, owner: str = "") -> str:
        return _STUDENT_NAME.sub(rf"{owner}\1_ID", code).replace("_ID", f"_{number}").strip()

    helper = ""
    if case.in_helper:
        names = [f"${each}" for each in dict.fromkeys(_STUDENT_NAME.findall(body))]
        call = f"verify_ID({', '.join([*names, *_fixtures_in(body), *re.findall(r'(student)[,)]', body)[:1]])})"
        helper = with_imports(spelt(f"def {call}:\n{indent(body, '    ')}"))
        body = f"from {'conftest' if native else 'verifiers'} import verify_ID\n{call}"
    if native:
        signature = f"def test_{name}({', '.join(['student', *_fixtures_in(body)])}):"
        test = f'@pytest.mark.question("{name}")\n{signature}\n{indent(spelt(body, "student."), "    ")}'
    else:
        for fixture in _fixtures_in(body):
            body = f"{FIXTURES[fixture]}\n{indent(body, '    ')}"
        test = with_imports(spelt(body))
    solutions = (with_imports(spelt(code)) for code in (case.reference, case.answer))
    return Question(name, test, helper, *solutions, case.hidden)


def with_imports(code: str) -> str:
    used = set(re.findall(r"(?<![\w.\"'])(\w+)(?=[.(]|, \")", code))
    return "".join(f"{line}\n" for name, line in IMPORTS.items() if name in used) + code


def _fixtures_in(code: str) -> list[str]:
    return [name for name in FIXTURES if re.search(rf"\b{name}\b", code)]


@dataclass(frozen=True)
class Batch:
    """One assignment with a question for each case. Its methods give files as {relative path: text}."""

    format: Format
    questions: Sequence[Question]

    @classmethod
    def of(cls, cases: Sequence[Case], format: Format) -> Self:
        return cls(format, [render(case, number, format) for number, case in enumerate(cases)])

    def released_files(self) -> dict[str, str]:
        helpers = {"verifiers.py": self._helpers()} if self.format is Format.NBGRADER else {}
        return self._data_files("given") | helpers

    def pytest_files(self) -> dict[str, str]:
        tests = with_imports(join(each.test for each in self.questions))
        return {f"test_{ASSIGNMENT}.py": tests, "conftest.py": self._helpers()} | self._data_files("hidden")

    def course_files(self) -> dict[str, str]:
        notebook = f"{ASSIGNMENT}.ipynb"
        if self.format is Format.NBGRADER:
            solved = [f"### BEGIN SOLUTION\n{each.reference}\n### END SOLUTION" for each in self.questions]
            source = {notebook: self._notebook(solved, with_hidden_tests=True)} | self.released_files()
            return inside(f"source/{ASSIGNMENT}", source)
        stubs = [f"def {each.name}(*args):\n    raise NotImplementedError" for each in self.questions]
        released = {notebook: self._notebook(stubs), "assignment.toml": ""} | self.released_files()
        secret = {"reference.py": join(each.reference for each in self.questions)} | self.pytest_files()
        return inside(f"assignments/{ASSIGNMENT}", released) | inside(f"solutions/{ASSIGNMENT}", secret)

    def submission(self) -> dict[str, bytes]:
        return {f"{ASSIGNMENT}.ipynb": self._notebook([each.answer for each in self.questions]).encode()}

    def _helpers(self) -> str:
        return join(each.helper for each in self.questions if each.helper)

    def _data_files(self, stem: str) -> dict[str, str]:
        code = join(each.test + each.helper + each.reference + each.answer for each in self.questions)
        return dict.fromkeys(re.findall(rf"{stem}_\d+\.txt", code), DATA)

    def _notebook(self, answers: Sequence[str], with_hidden_tests: bool = False) -> str:
        cells = []
        for question, answer in zip(self.questions, answers, strict=True):
            if self.format is Format.NATIVE:
                cells.append(_cell(answer, solution=True, grade_id=question.name))
                continue
            cells.append(_cell(answer, solution=True, grade_id=f"answer_{question.name}"))
            for name, test in question.checks.items():
                if question.hidden:
                    test = f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS" if with_hidden_tests else ""
                cells.append(_cell(test, grade=True, locked=True, points=1, grade_id=name))
        kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
        return json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4})


def _cell(source: str, **marks: object) -> dict[str, object]:
    metadata = {"nbgrader": {"schema_version": 3, "grade": False, "solution": False, "locked": False} | marks}
    return {"cell_type": "code", "metadata": metadata, "source": source, "outputs": [], "execution_count": None}


def join(pieces: Iterable[str]) -> str:
    return "\n\n\n".join(pieces) + "\n"


def inside(folder: str, files: dict[str, str]) -> dict[str, str]:
    return {f"{folder}/{name}": text for name, text in files.items()}


@contextmanager
def written(files: dict[str, str]) -> Iterator[Path]:
    """A temporary folder that holds these files."""
    with TemporaryDirectory(prefix="faithfulness-") as folder:
        for name, text in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        yield Path(folder)
