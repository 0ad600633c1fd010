"""Reasons not to hand an assignment out: a solution or hidden test would go with it, or ids repeat."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher

from autograder.course.markers import STOCK_MARKERS, line_like
from autograder.course.nbgrader.config import NbgraderConfig
from autograder.course.nbgrader.extras import has_secrets, read_extras
from autograder.course.nbgrader.load import read_masters
from autograder.course.nbgrader.masters import MasterCell
from autograder.course.nbgrader.regions import Markers


def release_faults(config: NbgraderConfig, name: str) -> list[str]:
    """Each finding names the file and the cell, and says what to do."""
    masters = read_masters(config, name)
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


def _faults(cell: MasterCell, config: NbgraderConfig) -> Iterator[str]:
    """The ways in which this cell's markers would let students see what they should not."""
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
    if line := line_like(spellings + STOCK_MARKERS, source, cell.raw.kind):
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
