"""The instructor's notebooks, with header and footer, and what each cell becomes in the students' version."""

from __future__ import annotations

import glob
import json
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

from msgspec import Struct

from autograder.course.nbgrader.config import CONFIG_FILES, NbgraderConfig
from autograder.course.notebooks import RawCell, read_document, read_notebook
from autograder.errors import AutograderError
from autograder.results import exact


class MasterCell(Struct):
    """Every schema version has the same flags; the oldest may leave them out."""

    raw: RawCell
    place: str  # for messages: the file, the cell's number and its id

    def flag(self, name: str) -> bool:
        return bool(self.raw.nbgrader.get(name))

    @property
    def is_flagged(self) -> bool:
        return any(map(self.flag, ("grade", "solution", "locked", "task")))

    @property
    def grade_id(self) -> str:
        return str(self.raw.nbgrader.get("grade_id") or "") if self.is_flagged else ""

    @property
    def is_graded(self) -> bool:
        return self.flag("grade") or self.flag("task")

    @property
    def is_test(self) -> bool:
        return self.flag("grade") and not self.flag("solution") and not self.flag("task") and self.raw.kind == "code"

    @property
    def is_locked(self) -> bool:
        return self.is_flagged and not self.flag("solution")

    @property
    def points(self) -> Fraction:
        points = self.raw.nbgrader.get("points") or 0
        try:
            return max(exact(points), Fraction())
        except (ValueError, ZeroDivisionError):
            raise AutograderError(f"{self.place}: its points are {points!r}. Give it a number.") from None

    def solved(self, config: NbgraderConfig) -> str:
        """As a student with the instructor's answers would hand it in."""
        return config.solution.unmark(_without_secrets(self.raw.source, config))

    def released(self, config: NbgraderConfig) -> str:
        stub = config.code_stub if self.raw.kind == "code" else config.text_stub
        if self.flag("solution") and config.solution.begin not in self.raw.source:
            return stub
        return _without_secrets(config.solution.remove(self.raw.source, stub), config)


class Master(Struct):
    """One of the instructor's notebooks, with solutions and hidden tests in it."""

    path: Path
    cells: list[MasterCell]
    kernel: str

    def id_faults(self) -> Iterator[str]:
        """A message for each graded cell without an id, and for each id that repeats."""
        first: dict[str, MasterCell] = {}
        for cell in self.cells:
            if cell.is_graded and not cell.grade_id:
                yield f"{cell.place}: it has points but no id. Give it one."
            elif cell.grade_id and (earlier := first.setdefault(cell.grade_id, cell)) is not cell:
                yield f"{cell.place}: its id repeats that of {earlier.place}. Give each cell an id of its own."

    def notebook(self, sources: list[str]) -> bytes:
        """This notebook with other sources in its cells, and no outputs or attachments."""
        cells: list[dict[str, Any]] = [
            {"cell_type": cell.raw.kind, "metadata": cell.raw.metadata, "source": source}
            | ({"id": cell.raw.id} if cell.raw.id else {})
            | ({"execution_count": None, "outputs": []} if cell.raw.kind == "code" else {})
            for cell, source in zip(self.cells, sources, strict=True)
        ]
        metadata = {"kernelspec": {"name": self.kernel, "display_name": self.kernel, "language": "python"}}
        minor = 5 if any(cell.raw.id for cell in self.cells) else 4
        return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": minor}).encode()


def master_paths(config: NbgraderConfig, name: str) -> list[Path]:
    folder = config.folder(config.source_directory, name)
    return [folder / file for file in sorted(glob.glob(config.notebooks + ".ipynb", root_dir=folder))]


def parts(config: NbgraderConfig, path: Path) -> list[Path]:
    """The files whose cells make up one notebook."""
    for option, file in (("header", config.header), ("footer", config.footer)):
        if file and not (config.root / file).is_file():
            raise AutograderError(
                f"{CONFIG_FILES[0]} names {file} as IncludeHeaderFooter.{option}, but there is no such file. "
                "Put it back, or remove the option."
            )
    return (
        [config.root / config.header] * bool(config.header)
        + [path]
        + [config.root / config.footer] * bool(config.footer)
    )


def read_cells(path: Path) -> list[MasterCell]:
    cells = []
    for number, raw in enumerate(read_notebook(path.read_bytes(), str(path)), 1):
        cell = MasterCell(raw, f"{path}, cell {number}")
        cell.place += f" ({cell.grade_id})" if cell.grade_id else ""
        cells.append(cell)
    return cells


def read_master(config: NbgraderConfig, path: Path) -> Master:
    """Read a master, and put the course's header and footer around it."""
    kernel = _mapping(_mapping(read_document(path.read_bytes(), str(path)).get("metadata")).get("kernelspec"))
    language = str(kernel.get("language") or "python")
    if "python" not in language.lower():
        raise AutograderError(f"{path} is written in {language}, and autograder runs only Python. Keep it in nbgrader.")
    cells = [cell for part in parts(config, path) for cell in read_cells(part)]
    return Master(path, cells, str(kernel.get("name") or "python3"))


def _without_secrets(source: str, config: NbgraderConfig) -> str:
    return config.mark_scheme.remove(config.hidden_tests.remove(source))


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
