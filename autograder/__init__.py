"""Sealed, fair and fast grading of Python notebooks. Each command is a function here."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a student's light install and `--help` load none of the instructor's libraries.
_HOMES = {
    "AutograderError": "autograder.errors",
    "Grader": "autograder.grading.grader",
    "bundle": "autograder.gradescope.bundle",
    "canvas_pull": "autograder.lms.canvas_api.pull",
    "canvas_push": "autograder.lms.canvas_api.push",
    "canvas_roster": "autograder.lms.canvas_api.course",
    "check": "autograder.student.check",
    "compare": "autograder.comparison.command",
    "export": "autograder.lms.export.command",
    "roster": "autograder.lms.roster.importing",
    "deadline": "autograder.gradebook.editing.decisions",
    "excuse": "autograder.gradebook.editing.decisions",
    "export_marks": "autograder.batch.marks",
    "extend": "autograder.gradebook.editing.decisions",
    "grade": "autograder.batch.grade",
    "history": "autograder.gradebook.history",
    "import_": "autograder.gradebook.editing.nbgrader_import",
    "override": "autograder.gradebook.editing.decisions",
    "read_marks": "autograder.batch.marks",
    "undo": "autograder.gradebook.editing.decisions",
    "backup": "autograder.gradebook.editing.backing_up",
    "rename": "autograder.gradebook.editing.renaming",
    "review": "autograder.batch.review_command",
    "slip_days": "autograder.gradebook.editing.slip_days",
    "teams": "autograder.batch.teams",
    "doctor": "autograder.grading.doctor",
    "feedback": "autograder.reports.feedback_pages",
    "fetch": "autograder.student.fetch",
    "group": "autograder.reports.group_actions",
    "groups": "autograder.reports.groups",
    "report": "autograder.reports.class_report",
    "release": "autograder.authoring.release",
    "serve": "autograder.web.server",
    "submit": "autograder.student.submit",
    "validate": "autograder.authoring.validate",
    "init": "autograder.authoring.scaffold",
    "new": "autograder.authoring.scaffold",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
