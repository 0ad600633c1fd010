"""Reads an autograder zip, and the solved notebook that Otter leaves beside it."""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from autograder.course.model import Files, Role
from autograder.course.notebooks import ANSWER_TAG, RawCell, read_notebook
from autograder.course.otter.cases import read_test_file
from autograder.course.otter.config import GradingConfig, converted
from autograder.course.otter.handout import (
    SOLUTION_TAG,
    HandoutCell,
    OtterNotebook,
    check_cell,
    supplied_cell,
)
from autograder.course.otter.solutions import without_solutions
from autograder.errors import AutograderError
from autograder.pysource.lexical import python_text

CONFIG_FILE = "otter_config.json"
_MAX_BYTES = 2**31
_CHECK_CALL = re.compile(r"""\s*\w+\.check\(\s*["']([^"']+)["']\s*\)\s*""")


def read_members(path: Path) -> Files:
    """The zip's files, by their paths from the folder that holds tests/."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if not each.is_dir() and "__MACOSX" not in each.filename]
            if sum(member.file_size for member in members) > _MAX_BYTES:
                raise AutograderError(f"{path} unpacks to more than the limit of 2 GB. Leave some data out of it.")
            files = {member.filename: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise AutograderError(f"{path} cannot be read as a zip ({error}). Make it again with Otter.") from None
    roots = [name.removesuffix(mark) for name in files for mark in (CONFIG_FILE, "run_otter.py") if name.endswith(mark)]
    if not roots:
        raise AutograderError(
            f"{path} is not an autograder zip of Otter's: it has no run_otter.py.",
            "Name the assignment first and the submissions second.",
        )
    root = min(roots, key=len)
    inside = {name.removeprefix(root): data for name, data in files.items() if name.startswith(root)}
    if odd := [name for name in inside if name.startswith("/") or ".." in name.split("/")]:
        raise AutograderError(f"{path} holds {odd[0]}, which lies outside it. Make it again with Otter.")
    return inside


class OtterArchive:
    """A zip's settings, questions and support files."""

    def __init__(self, path: Path) -> None:
        members = read_members(path)
        try:
            table = json.loads(members.get(CONFIG_FILE, b"{}"))
        except ValueError:
            raise AutograderError(f"{path}: its {CONFIG_FILE} is not valid JSON. Make it again with Otter.") from None
        self.config = converted(table, GradingConfig, f"{path}, {CONFIG_FILE}")
        self.config.require_supported(path)
        self.files = {name.removeprefix("files/"): data for name, data in members.items() if name.startswith("files/")}
        tests = sorted(name for name in members if re.fullmatch(r"tests/(?!__init__)[^/]+\.py", name))
        # `grader.check` names a test by its file.
        self.questions = {
            PurePosixPath(name).stem: read_test_file(python_text(members[name]), f"{path}, {name}") for name in tests
        }
        self.questions = {stem: replace(each, name=stem) for stem, each in self.questions.items() if each.cases}
        if not self.questions:
            raise AutograderError(f"{path} has no test cases in tests/. Make it again with Otter.")

    def handout(self, solved: Path) -> OtterNotebook | None:
        """From the solved notebook that `otter assign` writes. None for a notebook that does not mark its answers."""
        raws = read_notebook(solved.read_bytes(), str(solved))
        if not any(SOLUTION_TAG in raw.tags for raw in raws):
            return None
        cells = [cell for at, raw in enumerate(raws, 1) for cell in self._cells(raw, f"{solved}, cell {at}")]
        last = {cell.question: cell for cell in cells if cell.role is Role.TEST}
        cells += [check_cell(question, "") for name, question in self.questions.items() if name not in last]
        following = None
        for cell in reversed(cells):
            if cell.role is Role.TEST and last.get(cell.question, cell) is not cell:
                cell.role, cell.question = Role.TRY_IT, None
            elif cell.role is Role.TEST:
                following = cell.question
            elif cell.role is Role.ANSWER and cell.raw.kind == "code":
                cell.question = following
        return OtterNotebook(solved.name, cells, list(self.questions.values()))

    def _cells(self, raw: RawCell, place: str) -> Iterator[HandoutCell]:
        raw = replace(raw, outputs=[])
        call = raw.kind == "code" and _CHECK_CALL.fullmatch(raw.source)
        if call and call[1] in self.questions:
            yield HandoutCell(raw, Role.TEST, raw.source, place, call[1])
        elif raw.kind == "code" and SOLUTION_TAG in raw.tags:
            yield HandoutCell(replace(raw, source=without_solutions(raw.source, place)), Role.ANSWER, raw.source, place)
        elif ANSWER_TAG in raw.tags:
            yield HandoutCell(raw, Role.ANSWER, raw.source, place)
        elif SOLUTION_TAG not in raw.tags:  # else it is a model answer
            yield supplied_cell(raw, place)
        match raw.metadata:
            case {"otter": {"tests": list(names)}}:
                yield from (check_cell(self.questions[name], "") for name in names if name in self.questions)
