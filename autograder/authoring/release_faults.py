"""Reasons not to hand an assignment out: a solution or hidden test would go with it, or ids repeat."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from autograder.course import native, nbgrader
from autograder.course.authored import read_files
from autograder.course.nbgrader.config import NbgraderConfig
from autograder.course.nbgrader.extras import has_secrets, read_extras
from autograder.course.nbgrader.masters import Master, MasterCell, read_cells
from autograder.course.nbgrader.regions import Markers

_STOCK_MARKERS = [
    f"{edge} {words}" for words in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME") for edge in ("BEGIN", "END")
]
_SYNONYMS = {"BEGIN": ["START"], "END": ["STOP", "ENDOF"]}


def release_faults(course: Path, name: str) -> list[str]:
    """Each finding names the file and the cell, and says what to do."""
    if native.assignment_names(course):
        return list(_native_faults(course / "assignments" / name))
    config = nbgrader.read_config(course)
    masters = nbgrader.read_masters(config, name)
    faults = [fault for master in masters for fault in master.id_faults()]
    faults += [
        f"{cell.place}: {fault}" for master in masters for cell in master.cells for fault in _faults(cell, config)
    ]
    faults += [
        f"{masters[0].path.parent / path}: it has a marked region, but only notebooks and files listed in "
        "Autograde.exclude_overwriting have theirs removed. Take the region out."
        for path, data in read_extras(config, name, masters).shared.items()
        if has_secrets(data, config)
    ]
    return list(dict.fromkeys(faults))  # a header is part of every notebook


def _native_faults(folder: Path) -> Iterator[str]:
    for path in folder.rglob("grades.db*"):
        yield f"{path}: students would get this gradebook with the release. Move it out of {folder}."
    for path in (folder / file for file in read_files(folder) if file.endswith(".ipynb")):
        cells = read_cells(path)
        yield from Master(path, cells, "").id_faults()
        for cell in cells:
            if line := _line_like(_STOCK_MARKERS, cell.raw.source, cell.raw.kind):
                yield f"{cell.place}: it has {line!r}, but a template is released as it is. Move that to solutions/."


def _faults(cell: MasterCell, config: NbgraderConfig) -> Iterator[str]:
    source = cell.raw.source
    found: list[str] = []
    if cell.flag("solution") and config.solution.begin not in source:
        return  # the stub replaces all of it
    kinds = [
        (config.solution, cell.flag("solution"), "an answer"),
        (config.hidden_tests, cell.flag("grade"), "a test"),
        (config.mark_scheme, cell.flag("task"), "a task"),
    ]
    for markers, belongs, kind in kinds:
        found += _unpaired(markers, source)
        if markers.begin in source and markers.enforced and not belongs:
            found.append(f"it has {markers.begin!r} but is not marked as {kind} cell. Mark it, or remove the region.")
        source = markers.remove(source)
    spellings = [marker for markers, _, _ in kinds for marker in (markers.begin, markers.end)]
    if line := _line_like(spellings + _STOCK_MARKERS, source, cell.raw.kind):
        exact = max(spellings, key=lambda marker: SequenceMatcher(None, marker, line.upper()).ratio())
        found = [f"{line!r} is not a marker, so students would get what it should hide. Write {exact!r}."]
    yield from found


def _unpaired(markers: Markers, source: str) -> Iterator[str]:
    is_open = exposed = False
    for place, line in markers.lines(source):
        if place == "begin" and is_open:
            yield f"{markers.begin!r} comes twice with no {markers.end!r} between. Add that, or mend its spelling."
        elif place == "end" and not is_open and exposed:
            yield f"{markers.end!r} has no {markers.begin!r}, so students would get the lines above it. Add that."
        if place in ("begin", "end"):
            is_open, exposed = place == "begin", False
        elif place == "outside" and line.strip():
            exposed = True
    if is_open:
        yield f"{markers.begin!r} has no {markers.end!r}. Add that, or mend its spelling."


def _line_like(markers: list[str], source: str, kind: str) -> str | None:
    """The first line that was probably meant as one of these markers."""
    for line in source.split("\n"):
        is_comment = kind == "code" and "#" in line
        if kind == "code" and not is_comment:
            continue
        letters = "".join(_words(line.rpartition("#")[2].strip() or line if is_comment else line))
        if any(_resembles(letters, spelling, is_comment) for marker in markers for spelling in _spellings(marker)):
            return line.strip()
    return None


def _resembles(letters: str, spelling: str, is_comment: bool) -> bool:
    if is_comment and letters.startswith(spelling) and len(spelling) > len("ENDSOLUTION") and "BEGIN" in spelling:
        return True  # "# begin hidden tests for part b"
    return -2 <= len(letters) - len(spelling) <= 3 and SequenceMatcher(None, letters, spelling).ratio() >= 0.85


@cache
def _spellings(marker: str) -> set[str]:
    """Its letters, and those of the ways in which people misremember it."""
    verb, *rest = _words(marker) or [marker]
    if not rest:
        return {verb}
    forms = {form + "".join(words) for form in [verb, *_SYNONYMS.get(verb, [])] for words in (rest, rest[:1])}
    return forms | {"".join(rest) + verb}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.upper())
