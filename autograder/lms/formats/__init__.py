"""One module for each LMS: how it names downloaded files, what its export holds and what its importer takes."""

from __future__ import annotations

from collections.abc import Callable

from autograder.lms.formats import blackboard, brightspace, canvas, moodle
from autograder.lms.formats.layout import Layout
from autograder.lms.model import Entry

# The most particular first: the plain layout takes any table.
LAYOUTS: tuple[Layout, ...] = (
    canvas.Gradebook(),
    moodle.Worksheet(),
    brightspace.Gradebook(),
    blackboard.GradeCenter(),
    moodle.Gradebook(),
    Layout(),
)

ENTRY_READERS: dict[str, Callable[[str], Entry | None]] = {
    "moodle": moodle.entry,
    "blackboard": blackboard.entry,
    "brightspace": brightspace.entry,
    "canvas": canvas.entry,
}
