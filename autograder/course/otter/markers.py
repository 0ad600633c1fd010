"""A master's cells, with its structure in raw marker cells, however the author wrote that."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from autograder.course.notebooks import RawCell, read_notebook
from autograder.course.otter.cases import CONFIG_START

CONFIG = "assignment config"

_MARKER = re.compile(r"(?i)#\s+(assignment\s+config|(?:begin|end)\s+(?:question|prompt|solution|tests))")
_FENCED = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)\n[ \t]*```[ \t]*$(?:\n[ \t]*$)?\n?")
_IGNORED = re.compile(r"(?i)##\s*ignore\s*##|#\s*ignore")
_OLD_BLOCK = re.compile(r"(?ms)^[ \t]*```[ \t]*\n\s*BEGIN (QUESTION|ASSIGNMENT)[ \t]*\n(.*?)^[ \t]*```[ \t]*$\n?")
_OLD_TEST = re.compile(r"(?i)##?\s*(hidden\s*)?test")
_OLD_SOLUTION = re.compile(r"(?im)^(<strong>|\*\*)solution:?(</strong>|\*\*)")


class PlacedCell(NamedTuple):
    """A cell, and its place for messages."""

    raw: RawCell
    place: str

    @property
    def marker(self) -> str:
        """Such as "begin question". It is empty for an ordinary cell."""
        found = self.raw.kind == "raw" and _MARKER.match(self.raw.source)
        return " ".join(found[1].lower().split()) if found else ""


def read_cells(path: Path) -> list[PlacedCell]:
    """Without the cells that Otter ignores."""
    numbered = enumerate(read_notebook(path.read_bytes(), str(path)), 1)
    cells = [part for number, raw in numbered for part in _unfenced(PlacedCell(raw, f"{path}, cell {number}"))]
    cells = [cell for cell in cells if not _IGNORED.match(cell.raw.source)]
    is_old = not any(cell.marker for cell in cells) and any(map(_old_block, cells))
    return list(_from_old_markers(cells)) if is_old else cells


def _unfenced(cell: PlacedCell) -> list[PlacedCell]:
    """A block fenced as `otter` in a Markdown cell stands for a raw cell."""
    parts = _FENCED.split(cell.raw.source) if cell.raw.kind == "markdown" else []
    if len(parts) < 2:
        return [cell]
    raws = (RawCell("raw" if at % 2 else "markdown", text.removesuffix("\n")) for at, text in enumerate(parts))
    return [PlacedCell(raw, cell.place) for raw in raws if raw.source.strip()]


def _old_block(cell: PlacedCell) -> re.Match[str] | None:
    return _OLD_BLOCK.search(cell.raw.source) if cell.raw.kind == "markdown" else None


def _is_old_test(cell: PlacedCell) -> bool:
    return cell.raw.kind == "code" and bool(_OLD_TEST.match(cell.raw.source) or CONFIG_START.match(cell.raw.source))


def _is_old_solution(cell: PlacedCell) -> bool:
    return cell.raw.kind == "markdown" and bool(_OLD_SOLUTION.search(cell.raw.source))


def _marker(text: str, place: str) -> PlacedCell:
    return PlacedCell(RawCell("raw", f"# {text}"), place)


def _from_old_markers(cells: list[PlacedCell]) -> Iterator[PlacedCell]:
    """Before Otter 4, a question was a Markdown cell with a fenced block, then its answer, then its test cells."""
    # The defaults of those versions.
    yield _marker("ASSIGNMENT CONFIG\nstrip_solutions_from_all_cells: true\ncheck_all_cell: true", cells[0].place)
    waiting = cells[::-1]

    def block(name: str, members: list[PlacedCell]) -> list[PlacedCell]:
        place = members[0].place if members else ""
        return [_marker(f"BEGIN {name}", place), *members, _marker(f"END {name}", place)] if members else []

    def next_is_answer(kind: str) -> bool:
        if not waiting or _old_block(waiting[-1]) or _is_old_test(waiting[-1]) or _is_old_solution(waiting[-1]):
            return False
        return waiting[-1].raw.kind == kind

    while waiting:
        cell = waiting.pop()
        if not (found := _old_block(cell)):
            yield from () if _is_old_solution(cell) else [cell]
            continue
        if found[1] == "ASSIGNMENT":
            yield _marker(f"ASSIGNMENT CONFIG\n{found[2]}", cell.place)
            continue
        yield _marker(
            f"BEGIN QUESTION\npoints: 1\n{found[2]}" if _is_manual(found[2]) else f"BEGIN QUESTION\n{found[2]}",
            cell.place,
        )
        if text := cell.raw.source.replace(found[0], "").rstrip():
            yield PlacedCell(replace(cell.raw, source=text), cell.place)
        yield from block("PROMPT", [waiting.pop()] if next_is_answer("markdown") else [])
        solution = [waiting.pop()] if next_is_answer("code") else []
        while waiting and _is_old_solution(waiting[-1]):
            solution.append(waiting.pop())
        yield from block("SOLUTION", solution)
        tests = []
        while waiting and _is_old_test(waiting[-1]):
            tests.append(waiting.pop())
        yield from block("TESTS", tests)
        yield _marker("END QUESTION", cell.place)


def _is_manual(settings: str) -> bool:
    return bool(re.search(r"(?im)^manual:\s*(true|yes)", settings))
