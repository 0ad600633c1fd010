"""What `autograder fetch` and `submit` talk to. Files travel as MessagePack, replies as JSON, and errors as text."""

import msgspec
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest, PreconditionRequired

from autograder.course.model import Files
from autograder.gradebook.times import now
from autograder.reports.feedback_pages import Links
from autograder.results import dump
from autograder.student.replies import Handout, Offer
from autograder.web.access import visitor
from autograder.web.services.handing_in import own_attempt, own_window, preview_for, receipt_for, take
from autograder.web.services.site import site
from autograder.web.store.stages import AssignmentStage, stage_of
from autograder.web.store.uploads import CostlyHandIn
from autograder.web.views.common import feedback_page

pages = Blueprint("api", __name__, url_prefix="/api/assignments")


@pages.get("")
def offer() -> Response:
    shown = [
        served for served in site().assignments() if stage_of(site().book, served.name) is not AssignmentStage.HIDDEN
    ]
    files = {each.name: each.source.expected_files for each in shown}
    notebooks, settings = {each.name: each.source.released_cells for each in shown}, site().settings
    return _json(
        Offer(files, settings.max_upload, notebooks, settings.hub.name if settings.hub else site().course.name)
    )


@pages.get("/<name>/handout")
def handout(name: str) -> Response:
    is_published = own_window(name).stage is AssignmentStage.PUBLISHED
    site().fetching.count(visitor().student)
    page = feedback_page(name, visitor().student, Links()) if is_published else None
    reply = Handout(site().assignment(name).source.release_zip(), page.get_data() if page else b"")
    return Response(msgspec.msgpack.encode(reply), mimetype="application/msgpack")


@pages.post("/<name>/attempts")
def upload(name: str) -> Response:
    at = now()
    try:
        files = msgspec.msgpack.decode(request.get_data(), type=Files)
    except ValueError:
        raise BadRequest("The body must be a MessagePack map from file names to bytes.") from None
    try:
        attempt = take(name, files, at, accept_cost="accept_cost" in request.args)
    except CostlyHandIn as warning:
        raise PreconditionRequired(str(warning)) from None
    theirs = own_window(name)
    return _json(receipt_for(name, theirs, own_attempt(theirs, attempt.id), unchanged=attempt.submitted_at != at))


@pages.get("/<name>/attempts/<int:attempt>/checks")
def checks(name: str, attempt: int) -> Response:
    return _json(preview_for(own_attempt(own_window(name), attempt)))


def _json(value: object) -> Response:
    return Response(dump(value), mimetype="application/json")
