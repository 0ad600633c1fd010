"""Exporting an assignment's grades or feedback. The page says who is left out of the file before it offers it."""

from collections import defaultdict
from contextlib import ExitStack
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from autograder.errors import AutograderError
from autograder.gradebook.revealing import embargo
from autograder.lms import FEEDBACK_FORMATS, FORMATS, UPLOAD_FORMATS
from autograder.lms.export.command import export, likely_format
from autograder.lms.export.sending import Export
from autograder.reports.feedback_pages import FeedbackPages
from autograder.web.services.overview import Overview
from autograder.web.services.site import site
from autograder.web.views import common

pages = Blueprint("export", __name__, url_prefix="/class/<name>/export")
pages.before_request(common.require_assignment)

SCALING = {"": None, "convert": True, "keep": False}


@pages.get("")
def show(name: str) -> ResponseReturnValue:
    format = request.args.get("format") or likely_format(site().book, name)
    file = f"{name}-{format}.{'zip' if format in FEEDBACK_FORMATS else 'csv'}"
    outcome, problem = None, ""
    try:
        outcome = _export(name, format) if "format" in request.args else None
    except AutograderError as error:
        problem = error.message
    if outcome and "download" in request.args:
        return common.download(file, outcome.data)
    shown: dict[str, Any] = {"format": format, "file": file, "outcome": outcome, "problem": problem}
    shown["is_out_of_date"] = Overview(site().assignment(name)).is_out_of_date
    return render_template("instructor/export.html", name=name, formats=FORMATS, **shown), 409 if problem else 200


def _export(name: str, format: str) -> Export:
    options: dict[str, Any] = {}
    if format in UPLOAD_FORMATS:
        options = {
            "column": request.args.get("column", "").strip(),
            "scale": SCALING.get(request.args.get("scale", "")),
            "out_of": request.args.get("out_of", "").strip() or None,
            "missing_zero": "missing_zero" in request.args,
            "replace_changed": "replace_changed" in request.args,
        }
        if options["out_of"] is not None and options["scale"] is False:
            raise AutograderError("Either convert the points to a maximum, or send them as they are.")
    with ExitStack() as stack:
        if format in FEEDBACK_FORMATS and "download" in request.args:
            options["pages"] = stack.enter_context(FeedbackPages(name, course=site().course)).stream
        elif format in FEEDBACK_FORMATS:
            options["pages"] = defaultdict(bytes)  # who is left out does not depend on them
        outcome = export(name, format=format, course=site().course, **options)
    if format in FEEDBACK_FORMATS and (waiting := embargo(site().book, name)):
        outcome.notes.append(f"The pages show no hidden cases or failing examples yet, because {waiting.reason}.")
    return outcome
