"""One module for each LMS: how it names downloaded files, what its export holds and what its importer takes."""

from __future__ import annotations

from collections.abc import Callable

from autograder.lms import blackboard, brightspace, canvas, moodle
from autograder.lms.layout import Layout
from autograder.lms.model import DownloadEntry

# The most particular first: the plain layout takes any table.
LAYOUTS: tuple[Layout, ...] = (
    canvas.CanvasGradebook(),
    moodle.Worksheet(),
    brightspace.BrightspaceGradebook(),
    blackboard.GradeCenter(),
    moodle.MoodleGradebook(),
    Layout(),
)

ENTRY_READERS: dict[str, Callable[[str], DownloadEntry | None]] = {
    "moodle": moodle.entry,
    "blackboard": blackboard.entry,
    "brightspace": brightspace.entry,
    "canvas": canvas.entry,
}
