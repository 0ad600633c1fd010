"""The instructor's pages. A student's id comes in the query, since it can be any text."""

import shutil
import statistics
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, NotFound

from autograder.errors import AutograderError
from autograder.gradebook.editing import decisions
from autograder.gradebook.grades.summaries import is_queued
from autograder.gradebook.history import read_history
from autograder.gradebook.times import parse_zone
from autograder.lms import FEEDBACK_FORMATS, FORMATS
from autograder.lms.export.command import export as export_grades
from autograder.reports.class_report import report_page
from autograder.reports.feedback_pages import FeedbackPages
from autograder.web.access import visitor
from autograder.web.services.overview import Overview
from autograder.web.services.site import site
from autograder.web.store.regrades import answer_regrade, regrades_of
from autograder.web.store.stages import Stage, set_stage
from autograder.web.views import common
from autograder.web.views.common import field, points_field, reported

pages = Blueprint("instructor", __name__, url_prefix="/class")

_STAGE_NEWS = {
    Stage.HIDDEN: "Students can no longer see this assignment.",
    Stage.OPEN: "Students can download this assignment and hand in. They see no scores.",
    Stage.PUBLISHED: "Students can now see their scores and feedback.",
}


@pages.before_request
def _known_assignment() -> None:
    if request.view_args and "name" in request.view_args:
        site().assignment(request.view_args["name"])


@pages.get("/")
def home() -> ResponseReturnValue:
    assignments = [(served, Overview(served.grades)) for served in site().assignments()]
    return render_template("instructor/home.html", assignments=assignments, students=site().book.students.all())


@pages.get("/<name>")
def assignment(name: str) -> ResponseReturnValue:
    book, served = site().book, site().assignment(name)
    overview = Overview(served.grades)
    policy = overview.scheme.policy
    zone = policy.timezone or book.usual_timezone()
    return render_template(
        "instructor/assignment.html",
        name=name,
        title=served.source.title,
        served=served,
        job=served.queue.job,
        overview=overview,
        students=book.students.all(),
        zone=zone,
        due=f"{policy.due.astimezone(parse_zone(zone or 'UTC')):%Y-%m-%dT%H:%M:%S}" if policy.due else "",
        formats=FORMATS,
        statistics=statistics,
    )


@pages.post("/<name>/stage")
def stage(name: str) -> ResponseReturnValue:
    if field("stage") not in list(Stage):
        raise BadRequest
    chosen, served = Stage(field("stage")), site().assignment(name)
    with reported(_STAGE_NEWS[chosen]):
        if chosen is Stage.OPEN:
            served.source.reload()
            served.source.release_zip()  # refuses one that would leak
            served.previewer.warm_up()
        set_stage(site().book, name, chosen, who=visitor().name)
    return _back(name)


@pages.post("/<name>/deadline")
def deadline(name: str) -> ResponseReturnValue:
    parts: dict[str, Any] = {part: field(part) or "none" for part in ("due", "penalty", "cutoff", "attempts", "count")}
    zone = field("timezone") or ("UTC" if field("due") else None)
    with reported("The deadline is saved."):
        decisions.deadline(name, timezone=zone, who=visitor().name, course=site().course, **parts)
    return _back(name)


@pages.post("/<name>/grade")
def grade(name: str) -> ResponseReturnValue:
    upload = request.files.get("download")
    download = common.saved(upload, Path(tempfile.mkdtemp(prefix="autograder-"))) if upload else None
    try:
        site().assignment(name).queue.grade_class(download, visitor().name)
    except AutograderError as error:
        flash(str(error), "bad")
        if download:
            shutil.rmtree(download.parent)
    return _back(name)


@pages.get("/<name>/progress")
def progress(name: str) -> ResponseReturnValue:
    return render_template("instructor/job.html", name=name, job=site().assignment(name).queue.job)


@pages.get("/<name>/export")
def export(name: str) -> ResponseReturnValue:
    """First says who is left out of the file, and only then gives it."""
    format, column = request.args.get("format", "scores"), request.args.get("column", "").strip()
    options: dict[str, Any] = {option: True for option in ("scale", "missing_zero") if option in request.args}
    options["out_of"] = common.typed_points(request.args.get("out_of", "").strip())
    with ExitStack() as stack:
        if format in FEEDBACK_FORMATS and "download" in request.args:
            options["pages"] = stack.enter_context(FeedbackPages(name, course=site().course)).stream
        elif format in FEEDBACK_FORMATS:
            options["pages"] = defaultdict(bytes)  # who is left out does not depend on them
        outcome = export_grades(name, format=format, column=column, course=site().course, **options)
    file = f"{name}-{format}.{'zip' if format in FEEDBACK_FORMATS else 'csv'}"
    if "download" in request.args:
        return common.download(file, outcome.data)
    return render_template("instructor/export.html", name=name, file=file, outcome=outcome)


@pages.get("/<name>/report")
def report(name: str) -> ResponseReturnValue:
    return common.standalone(report_page(name, course=site().course))


@pages.get("/<name>/student")
def student(name: str) -> ResponseReturnValue:
    book, id = site().book, _student()
    history, outlines = read_history(book, name, id), [outline for _, outline in book.runs.outlines(name).values()]
    return render_template(
        "instructor/student.html",
        name=name,
        title=site().assignment(name).source.title,
        history=history,
        queued=history.grade and is_queued(history.grade),
        scheme=book.scheme(name),
        attempts=book.attempts.of(name, [id]).get(id, []),
        results={question.name: question for question in history.result.questions} if history.result else {},
        checks={check.id: check for each in outlines for question in each.questions for check in question.checks},
        regrades=regrades_of(book, name, id),
    )


@pages.get("/<name>/student/feedback")
def feedback(name: str) -> ResponseReturnValue:
    if page := common.feedback_page(name, _student()):
        return page
    raise NotFound


@pages.get("/<name>/student/attempts/<int:attempt>")
def files(name: str, attempt: int) -> ResponseReturnValue:
    book, id = site().book, _student()
    for each in book.attempts.of(name, [id]).get(id, []):
        if each.id == attempt:
            return common.download_files(f"{name}-{id}", book.attempts.submission(each.digest).files)
    raise NotFound


@pages.post("/<name>/student/override")
def override(name: str) -> ResponseReturnValue:
    clear = "clear" in request.form
    with reported("The override is withdrawn." if clear else "The override is saved."):
        points, comment = None if clear else points_field("points"), field("comment") or None
        if not (clear or comment) and points is None:
            raise AutograderError("Enter points, or a comment for the student.")
        decisions.override(
            name,
            _student(),
            points,
            question=field("question"),
            comment=comment,
            above_max="above_max" in request.form,
            clear=clear,
            **_signature(),
        )
    return _back(name, _student())


@pages.post("/<name>/student/extend")
def extend(name: str) -> ResponseReturnValue:
    clear, attempts = "clear" in request.form, request.form.get("attempts", type=int)
    with reported("The extension is withdrawn." if clear else "The extension is saved."):
        if not (clear or field("until")) and attempts is None:
            raise AutograderError("Enter a new deadline, or a number of extra attempts.")
        given: dict[str, Any] = {"clear": True} if clear else {"until": field("until") or None, "attempts": attempts}
        decisions.extend(name, _student(), **given, **_signature())
    return _back(name, _student())


@pages.post("/<name>/student/excuse")
def excuse(name: str) -> ResponseReturnValue:
    clear = "clear" in request.form
    with reported("They are no longer excused." if clear else "They are excused."):
        decisions.excuse(name, _student(), clear=clear, **_signature())
    return _back(name, _student())


@pages.post("/<name>/student/regrades/<int:regrade>")
def reply(name: str, regrade: int) -> ResponseReturnValue:
    with reported("Your reply is saved, and the student can read it."):
        answer_regrade(site().book, name, regrade, field("reply"), points_field("points"), who=visitor().name)
    return _back(name, _student())


def _student() -> str:
    if found := site().book.students.get(request.args.get("id", "")):
        return found.id
    raise NotFound


def _signature() -> dict[str, Any]:
    return {"reason": field("reason"), "who": visitor().name, "course": site().course}


def _back(name: str, student: str | None = None) -> ResponseReturnValue:
    return redirect(url_for(".student", name=name, id=student) if student else url_for(".assignment", name=name), 303)
