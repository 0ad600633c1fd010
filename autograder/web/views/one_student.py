"""The instructor's page for one student."""

from pathlib import PurePath
from typing import Any

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from autograder.errors import AutograderError
from autograder.gradebook.editing import decisions
from autograder.gradebook.editing.decisions import GradeEdit
from autograder.gradebook.editing.slip_days import setting_slip_days, slip_accounts
from autograder.gradebook.grades.summaries import is_queued
from autograder.gradebook.history import read_history
from autograder.gradebook.model import Attempt, ChangeKind
from autograder.gradebook.times import now, parse_days
from autograder.reports.feedback_pages import Links
from autograder.results import format_points
from autograder.web.access import visitor
from autograder.web.forms import report, say
from autograder.web.services.site import site
from autograder.web.store.regrades import answer_regrade, regrades_of
from autograder.web.store.stages import AssignmentStage, stage_of, window
from autograder.web.views import common
from autograder.web.views.changes import carry_out
from autograder.web.views.common import field, named_student, points_field
from autograder.web.views.review import waiting_groups

pages = Blueprint("one_student", __name__, url_prefix="/class/<name>/student")
pages.before_request(common.require_assignment)

_WITHDRAWN = "withdrawn in the web app"


@pages.get("")
def show(name: str) -> ResponseReturnValue:
    book, id = site().book, named_student()
    history, outlines = read_history(book, name, id), [outline for _, outline in book.runs.outlines(name).values()]
    record = book.records(name, [id])[id]
    return render_template(
        "instructor/student.html",
        name=name,
        title=site().assignment(name).source.title,
        history=history,
        events=[(event, _without_folders(event.what, record.attempts)) for event in history.events],
        queued=history.grade and is_queued(history.grade),
        scheme=book.scheme(name),
        attempts=record.attempts,
        groups=waiting_groups(name, id),
        slip_days=slip_accounts(book, [id])[id],
        results={question.name: question for question in history.result.questions} if history.result else {},
        checks={check.id: check for each in outlines for question in each.questions for check in question.checks},
        regrades=regrades_of(book, name, id),
        extension=record.value(ChangeKind.EXTENSION),
        penalty=record.value(ChangeKind.PENALTY),
        choice=record.value(ChangeKind.CHOICE),
    )


@pages.get("/feedback")
def feedback(name: str) -> ResponseReturnValue:
    student = named_student()
    links = Links(url_for(".show", name=name, id=student), takes_regrades=False)
    if page := common.feedback_page(name, student, links):
        return page
    raise NotFound


@pages.get("/attempts/<int:attempt>")
def files(name: str, attempt: int) -> ResponseReturnValue:
    book, id = site().book, named_student()
    for each in book.records(name, [id])[id].attempts:
        if each.id == attempt:
            return common.download_files(f"{name}-{id}", book.attempts.submission(each.digest).files)
    raise NotFound


@pages.post("/override")
def override(name: str) -> ResponseReturnValue:
    points, comment, question = points_field("points"), field("comment") or None, field("question")
    if points is None and comment is None:
        raise AutograderError("Enter points, or a comment for the student.")
    given: dict[str, Any] = {"question": question, "comment": comment, "above_max": "above_max" in request.form}
    what = "comment on" if points is None else "override of"
    edit = decisions.override(name, named_student(), points, **given, **_signature())
    return _done(name, edit, f"The {what} {question or 'the total'} is saved.")


@pages.post("/withdraw")
def withdraw(name: str) -> ResponseReturnValue:
    """Each decision in force has its own button, whose address names it."""
    kind, question = request.args.get("kind", ""), request.args.get("question", "")
    names = {
        ChangeKind.OVERRIDE: f"The override of {question or 'the total'}",
        ChangeKind.COMMENT: f"The comment on {question or 'the total'}",
        ChangeKind.PENALTY: "The late penalty that was set by hand",
        ChangeKind.CHOICE: "The choice of attempt",
        ChangeKind.EXTENSION: "The extension",
        ChangeKind.EXCUSAL: "The excusal",
    }
    if kind not in names:
        raise NotFound
    book, student = site().book, named_student()
    before = book.grade(name, student)
    with book.edit(name, [student], who=visitor().name, why=_WITHDRAWN) as edit:
        if kind == ChangeKind.OVERRIDE:
            edit.override(student, None, question)  # with the comment that came with it
        else:
            edit.record(student, ChangeKind(kind), question, None)
    done = GradeEdit(before, book.grade(name, student), book.policy(name, student), bool(edit.entries))
    return _done(name, done, f"{names[ChangeKind(kind)]} is withdrawn.")


@pages.post("/penalty")
def penalty(name: str) -> ResponseReturnValue:
    if (points := points_field("penalty")) is None:
        raise AutograderError("Enter the points to take off. To waive the penalty, enter 0.")
    edit = decisions.override(name, named_student(), penalty=points, **_signature())
    if edit.after.override:
        say("The total is set by hand, so no penalty applies until you withdraw that override.", "warn")
    return _done(name, edit, f"The late penalty is set to {format_points(points)}.")


@pages.post("/choose")
def choose(name: str) -> ResponseReturnValue:
    if (number := request.form.get("attempt", type=int)) is None:
        raise AutograderError("Choose an attempt.")
    edit = decisions.override(name, named_student(), attempt=number, **_signature())
    return _done(name, edit, f"Attempt {number} now counts.")


@pages.post("/extend")
def extend(name: str) -> ResponseReturnValue:
    book, student, attempts = site().book, named_student(), request.form.get("attempts", type=int)
    if not field("until") and attempts is None:
        raise AutograderError("Enter a new deadline, or a number of extra attempts.")
    if attempts and book.policy(name).attempts is None:
        raise AutograderError("This assignment has no limit on attempts, so extra ones would change nothing.")
    if attempts and not field("until") and window(book, name, student, now()).stage is AssignmentStage.PUBLISHED:
        raise AutograderError(
            "The scores are published, so they cannot hand in, and extra attempts alone would change nothing. "
            "Give them a new deadline too."
        )
    edit = decisions.extend(name, student, until=field("until") or None, attempts=attempts, **_signature())
    theirs = window(book, name, student, now())
    if theirs.refusal and theirs.stage is not AssignmentStage.HIDDEN:
        say(f"They cannot hand in here now, because {theirs.refusal}.", "warn")
    elif stage_of(book, name) is AssignmentStage.PUBLISHED:
        say("They can hand in until their deadline, and their scores are hidden from them until then.", "warn")
    if edit.warning:
        say(edit.warning, "warn")
    return _done(name, edit, "The extension is saved.")


@pages.post("/slip-days")
def slip_days(name: str) -> ResponseReturnValue:
    days = parse_days(field("days"))
    action = setting_slip_days(days, named_student(), who=visitor().name, why=field("reason"))
    return carry_out(action, "Change their slip days?", lambda _: f"Their extra slip days are now {days}.")


@pages.post("/excuse")
def excuse(name: str) -> ResponseReturnValue:
    return _done(name, decisions.excuse(name, named_student(), **_signature()), "They are excused.")


@pages.post("/regrades/<int:regrade>")
def reply(name: str, regrade: int) -> ResponseReturnValue:
    options: dict[str, Any] = {"keep_total": "keep_total" in request.form, "who": visitor().name}
    answered = answer_regrade(site().book, name, regrade, field("reply"), points_field("points"), **options)
    say(f"Your reply is saved, and the student can read it. {answered.effect}")
    return _back(name)


def _without_folders(text: str, attempts: list[Attempt]) -> str:
    """An attempt's source is a path on the server, of which only the last part means anything in a browser."""
    for source in {attempt.source for attempt in attempts} - {""}:
        text = text.replace(source, PurePath(source).name)
    return text


def _signature() -> dict[str, Any]:
    return {"reason": field("reason"), "who": visitor().name, "course": site().course}


def _done(name: str, edit: GradeEdit, what: str) -> ResponseReturnValue:
    before, after = (
        format_points(grade.points) or grade.status.replace("_", " ") for grade in (edit.before, edit.after)
    )
    effect = f"The grade is still {after}." if before == after else f"The grade goes from {before} to {after}."
    report(edit.changed, f"{what} {effect}")
    return _back(name)


def _back(name: str) -> ResponseReturnValue:
    """To the page that held the form, which can be the review's."""
    return redirect(g.form.page or url_for(".show", name=name, id=named_student()), 303)
