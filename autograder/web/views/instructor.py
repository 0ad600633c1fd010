"""The instructor's pages for the course, and for one assignment."""

import copy
import statistics
import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest

from autograder.batch.teams import read_teams, setting_teams
from autograder.errors import AutograderError
from autograder.gradebook import plans, revealing
from autograder.gradebook.editing import decisions
from autograder.gradebook.editing.backing_up import backup
from autograder.gradebook.editing.nbgrader_import import Imported, importing, own_database
from autograder.gradebook.editing.renaming import rename
from autograder.gradebook.times import now, parse_zone
from autograder.web import forms
from autograder.web.access import visitor
from autograder.web.services.overview import Overview
from autograder.web.services.site import site
from autograder.web.store.stages import AssignmentStage, first_published, set_stage, stage_of
from autograder.web.views import common
from autograder.web.views.changes import carry_out
from autograder.web.views.common import SCRATCH, counted, field

pages = Blueprint("instructor", __name__, url_prefix="/class")
pages.before_request(common.require_assignment)

_POLICY_FIELDS = ("due", "grace", "penalty", "per", "cap", "cutoff", "attempts", "count", "slip_days")
_REOPENING = (
    "The scores were published, so students may have read their feedback, with the hidden checks' results. "
    "Reopening hides the scores and lets everybody hand in again."
)
_STAGE_NEWS = {
    AssignmentStage.HIDDEN: "Students can no longer see this assignment.",
    AssignmentStage.OPEN: "Students can download this assignment and hand in. They see no scores.",
    AssignmentStage.PUBLISHED: "Students can now see their scores and feedback.",
}


@pages.get("/")
def home() -> ResponseReturnValue:
    assignments = [(served, Overview(served)) for served in site().assignments()]
    shown = {"students": site().book.students.all(), "can_import": _can_import()}
    return render_template("instructor/home.html", assignments=assignments, **shown)


@pages.post("/.import")
def import_from_nbgrader() -> ResponseReturnValue:
    def notes(plan: plans.Plan[Imported]) -> list[str]:
        kept = [f"Kept as it was changed here: {entry}" for entry in plan.outcome.kept]
        return [plan.outcome.describe(), *kept, *plan.outcome.notes]

    action = importing(site().course, own_database(site().course), who=visitor().name)
    return carry_out(
        action, "Import from nbgrader?", lambda plan: plan.outcome.describe(), always_ask=True, notes=notes
    )


@pages.get("/.backup")
def download_backup() -> ResponseReturnValue:
    with tempfile.TemporaryDirectory(prefix=SCRATCH) as folder:
        copy = backup(Path(folder, f"grades-{now():%Y%m%d-%H%M%S}.db"), course=site().course)
        return common.download(copy.name, copy.read_bytes())


@pages.get("/<name>")
def assignment(name: str) -> ResponseReturnValue:
    book, served = site().book, site().assignment(name)
    job = copy.copy(served.queue.job)  # first, so that a finished job is never shown beside the grades before it
    overview = Overview(served)
    policy = overview.scheme.policy
    zone = policy.timezone or book.usual_timezone()
    return render_template(
        "instructor/assignment.html",
        name=name,
        title=served.source.title,
        served=served,
        job=job,
        overview=overview,
        students=book.students.all(),
        changes=plans.undoable(book, name),
        teams=list(dict.fromkeys(book.teams(name).values())),
        gone=sorted({*book.assignments(), *book.in_order_of_deadline()} - set(site().names())),
        revealed=overview.revealed,
        embargo=revealing.embargo(book, name),
        zone=zone,
        due=_local(policy.due, zone),
        statistics=statistics,
    )


@pages.post("/<name>/stage")
def stage(name: str) -> ResponseReturnValue:
    if field("stage") not in list(AssignmentStage):
        raise BadRequest
    book, chosen, served = site().book, AssignmentStage(field("stage")), site().assignment(name)
    change = partial(_change_stage, name, chosen)
    if chosen is AssignmentStage.OPEN:
        served.source.reload()
        served.source.release_zip()  # refuses one that would leak
        served.previewer.warm_up()
        if first_published(book, name) and stage_of(book, name) is not AssignmentStage.OPEN:
            return forms.confirm("Open it again?", {"Reopen": change}, [_REOPENING])
    if chosen is AssignmentStage.PUBLISHED:
        book.outline(name)  # refuses what has never been graded
        choices = {"Publish": change}
        if revealing.stored_choice(book, name) is not True:
            choices["Publish and reveal hidden cases"] = partial(_publish_and_reveal, name)
        notes = list(Overview(served).before_publishing())
        if site().settings.lti:
            notes.append("The final grades also go to the course that is connected under “LMS”, as do later changes.")
        return forms.confirm("Publish the scores?", choices, notes)
    return change()


@pages.post("/<name>/reveal")
def reveal(name: str) -> ResponseReturnValue:
    _reveal(name, bool(field("all")) or request.form.getlist("questions"))
    return _back(name)


@pages.post("/<name>/deadline")
def deadline(name: str) -> ResponseReturnValue:
    policy = site().book.policy(name)
    parts: dict[str, Any] = {part: field(part) or "none" for part in _POLICY_FIELDS}
    shown = _local(policy.due, policy.timezone or site().book.usual_timezone())
    if shown and field("due") in (shown, shown.removesuffix(":00")):
        del parts["due"]  # or a new time zone would move it
    zone = field("timezone") or ("UTC" if field("due") else None)
    plan = decisions.deadline(name, timezone=zone, dry_run=True, who=visitor().name, course=site().course, **parts).plan
    assert plan  # since something was given to change
    return carry_out(
        plan.action, "Change the deadline?", lambda done: f"Saved: {done.outcome.describe()}.", previewed=plan
    )


@pages.post("/<name>/renamed")
def renamed(name: str) -> ResponseReturnValue:
    old = field("old")

    def take_over() -> ResponseReturnValue:
        rename(old, name, who=visitor().name, course=site().course)
        site().assignment(name).source.doubts = []
        forms.say(f"The attempts, marks and deadline of {old} are now this assignment's.")
        return _back(name)

    note = f"Every record of {old} moves here. There is no Undo, but the gradebook is backed up first."
    return forms.confirm(f"Was {old} renamed to {name}?", {"Take its records over": take_over}, [note])


@pages.post("/<name>/teams")
def teams(name: str) -> ResponseReturnValue:
    upload = request.files.get("table")
    wanted = read_teams(upload.read(), common.uploaded_name(upload)) if upload else _typed_teams(field("teams"))
    action = setting_teams(name, wanted, who=visitor().name)
    return carry_out(
        action, "Change the teams?", lambda done: f"The assignment now has {counted(len(done.outcome), 'team')}."
    )


@pages.post("/<name>/grade")
def grade(name: str) -> ResponseReturnValue:
    download = None
    if upload := request.files.get("download"):
        download = common.saved(common.uploaded_name(upload), upload.stream, Path(tempfile.mkdtemp(prefix=SCRATCH)))
    site().assignment(name).queue.grade_class(download, who=visitor().name, force=bool(field("force")))
    return _back(name)


@pages.post("/<name>/grade/decide")
def decide_on_grading(name: str) -> ResponseReturnValue:
    if not site().assignment(name).queue.decide(field("plan"), apply=bool(field("apply"))):
        forms.say("Those scores were applied, discarded or replaced already. This is how things stand.", "warn")
    elif not field("apply"):
        forms.say("The new scores are discarded. Nothing was changed.")
    return _back(name)


@pages.post("/<name>/cross-check")
def cross_check(name: str) -> ResponseReturnValue:
    served = site().assignment(name)
    served.source.reload()
    if Overview(served).is_out_of_date:
        raise AutograderError("The scores are out of date. Grade the class first, and then cross-check it.")
    served.queue.grade_class(None, who=visitor().name, stored=True, cross_check=True, plan_only=False)
    return _back(name)


@pages.get("/<name>/progress")
def progress(name: str) -> ResponseReturnValue:
    return render_template("instructor/progress.html", name=name, job=site().assignment(name).queue.job)


def _can_import() -> bool:
    try:
        return own_database(site().course).is_file()
    except AutograderError:  # nbgrader's config does not load, which each assignment's page reports
        return False


def _typed_teams(text: str) -> dict[str, list[str]]:
    teams: dict[str, list[str]] = {}
    for line in filter(str.strip, text.splitlines()):
        team, _, members = line.partition(":")
        if not (team.strip() and members.strip()):
            raise AutograderError(f"{line!r} is not a team. Write it like this: red: ada, ben")
        teams.setdefault(team.strip(), []).extend(filter(None, map(str.strip, members.split(","))))
    return teams


def _change_stage(name: str, chosen: AssignmentStage) -> ResponseReturnValue:
    book = site().book
    if changed := stage_of(book, name) is not chosen:
        set_stage(book, name, chosen, who=visitor().name)
    forms.report(changed, _STAGE_NEWS[chosen])
    return _back(name)


def _publish_and_reveal(name: str) -> ResponseReturnValue:
    response = _change_stage(name, AssignmentStage.PUBLISHED)
    _reveal(name, True)
    return response


def _reveal(name: str, questions: bool | list[str]) -> None:
    book = site().book
    changed = revealing.store_choice(book, name, questions, who=visitor().name)
    which = revealing.describe(revealing.stored_choice(book, name))
    forms.report(changed, f"Feedback reveals the failed hidden cases of {which}.")
    if questions and (embargo := revealing.embargo(book, name)):
        forms.say(f"Nobody sees them yet, because {embargo.reason}. They appear by themselves after that.", "warn")


def _local(moment: datetime | None, zone: str) -> str:
    """As a `datetime-local` field holds it."""
    return f"{moment.astimezone(parse_zone(zone or 'UTC')):%Y-%m-%dT%H:%M:%S}" if moment else ""


def _back(name: str) -> ResponseReturnValue:
    return redirect(url_for("instructor.assignment", name=name), 303)
