"""Marking in a spreadsheet: downloading the written answers, and reading marks back."""

from pathlib import Path

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from autograder.batch.marks import MarksRead, marks_sheet, reading_marks
from autograder.errors import AutograderError, joined
from autograder.gradebook.plans import Plan
from autograder.web.access import visitor
from autograder.web.forms import say
from autograder.web.services.site import site
from autograder.web.views import common
from autograder.web.views.changes import carry_out
from autograder.web.views.common import counted

pages = Blueprint("sheets", __name__, url_prefix="/class/<name>/marks")
pages.before_request(common.require_assignment)

_LINES_SHOWN = 20


@pages.get("")
def download(name: str) -> ResponseReturnValue:
    suffix = ".csv" if "csv" in request.args else ".xlsx"
    return common.download(f"{name}-marks{suffix}", marks_sheet(site().book, name, suffix))


@pages.post("")
def read(name: str) -> ResponseReturnValue:
    if not (upload := request.files.get("sheet")):
        raise AutograderError("Choose the sheet to read.")
    file, overwrite = Path(common.uploaded_name(upload)), "overwrite" in request.form
    action = reading_marks(name, file, upload.read(), overwrite=overwrite, who=visitor().name)

    def done(plan: Plan[MarksRead]) -> str:
        for line in _some("Skipped", plan.outcome.skipped):
            say(line, "warn")
        return f"Stored {_news(plan.outcome)}. Still to mark: {plan.outcome.unmarked}."

    def notes(plan: Plan[MarksRead]) -> list[str]:
        found = plan.outcome
        return [
            f"It has {_news(found)}.",
            *_some("To be replaced:", found.replaced),
            *_some("To be skipped:", found.skipped),
        ]

    return carry_out(
        action, f"Read {file}?", done, notes=notes, unchanged=f"No mark or comment was stored from {file}."
    )


def _news(read: MarksRead) -> str:
    return f"{counted(read.marks, 'new mark')} and {counted(read.comments, 'new comment')}"


def _some(heading: str, lines: list[str]) -> list[str]:
    more = [f"{heading} {len(lines) - _LINES_SHOWN} more."] * (len(lines) > _LINES_SHOWN)
    return [*(joined(heading, line) for line in lines[:_LINES_SHOWN]), *more]
