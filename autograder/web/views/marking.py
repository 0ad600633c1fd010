"""Marking written answers. An answer's address names an attempt, never a student."""

from fractions import Fraction
from typing import Any

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from autograder.course.model import Question
from autograder.errors import AutograderError
from autograder.gradebook.model import Item
from autograder.intake import read_work
from autograder.intake.model import Work
from autograder.reports.feedback_view import notebook_views
from autograder.reports.render import MarkdownDocument, render_markdown
from autograder.results import format_points
from autograder.web.access import visitor
from autograder.web.forms import say
from autograder.web.services.excerpt import answer_texts, excerpt, marked_attempt
from autograder.web.services.site import site
from autograder.web.store import marking
from autograder.web.store.marking import NOT_MARKABLE, EnteredMark, MarkingQueue
from autograder.web.store.rubric import RubricRow, editing_rubric, rubric_of, rubric_version
from autograder.web.views.changes import carry_out
from autograder.web.views.common import counted, field, points_field

pages = Blueprint("marking", __name__, url_prefix="/marking")


@pages.get("/")
def home() -> ResponseReturnValue:
    book = site().book
    found = [
        (each, marking.progress_by_question(book, each.name, each.grades.current())) for each in site().assignments()
    ]
    return render_template("marking/home.html", assignments=[each for each in found if each[1]])


@pages.get("/<name>")
def question(name: str) -> ResponseReturnValue:
    book, queue = site().book, _queue(name)
    return render_template(
        "marking/question.html",
        texts=answer_texts(book, queue.answers),
        claims=marking.claimed(book, name, queue.question),
        people=book.students.all() if session.get("names") else None,
        back=request.args.get("back", type=int),
        rubric_version=rubric_version(rubric_of(book, name, queue.question)),
        **_context(name, queue),
    )


@pages.post("/<name>/next")
def next_answer(name: str) -> ResponseReturnValue:
    after = request.form.get("after", type=int)
    return _go_on(name, _student(name, after) if after else None)


@pages.get("/<name>/answers/<int:attempt>")
def answer(name: str, attempt: int) -> ResponseReturnValue:
    book, student, queue, me = site().book, _student(name, attempt), _queue(name), visitor().name
    found = next((each for each in queue.answers if each.student == student), None)
    if found is None:
        raise AutograderError(NOT_MARKABLE)
    marking.claim(book, name, queue.question, [student], me)
    other = marking.claimed(book, name, queue.question).get(student) if found.grade.waits else None
    given, marked = site().assignment(name).source.assignment.files, marked_attempt(book, name, found)
    return render_template(
        "marking/answer.html",
        answer=found,
        number=queue.numbers[student],
        people=book.students.all([student]) if session.get("names") else None,
        excerpt=excerpt(_work(name, found.attempt.digest), queue.question, given),
        marked_excerpt=marked and excerpt(_work(name, marked.digest), queue.question, given),
        other_marker=other if other != me else None,
        previous=queue.marked_before(found, me),
        identical=queue.identical_to(found),
        **_context(name, queue),
    )


@pages.post("/<name>/answers/<int:attempt>")
def save(name: str, attempt: int) -> ResponseReturnValue:
    student, queue = _student(name, attempt), _queue(name)
    entered = EnteredMark(points_field("points"), request.form.getlist("item", type=int), field("comment"))
    ours = [each for each in queue.answers if each.student == student and field("identical")]
    changed = marking.save_mark(
        site().book,
        name,
        queue.question,
        student,
        entered,
        version=field("version"),
        digest=field("digest"),
        marker=visitor().name,
        also=[other.student for each in ours for other in queue.identical_to(each)],
    )
    if len(changed) > 1:
        say(f"The mark was saved for {counted(len(changed), 'identical answer')}.")
    return _go_on(name, student)


@pages.get("/<name>/notebooks/<int:attempt>")
def notebook(name: str, attempt: int) -> ResponseReturnValue:
    asked, counts = _question(name).name, site().book.grade(name, _student(name, attempt)).attempt
    if counts is None:
        raise NotFound
    notebooks = notebook_views(_work(name, counts.digest), site().assignment(name).source.assignment.files)
    return render_template("marking/notebook.html", name=name, q=asked, attempt=attempt, notebooks=notebooks)


@pages.post("/<name>/rubric")
def rubric(name: str) -> ResponseReturnValue:
    asked, removed = _queue(name).question, request.form.getlist("remove", type=int)
    rows = [
        RubricRow(item.id, field(f"text-{item.id}"), _item_points(item), item.id in removed)
        for item in rubric_of(site().book, name, asked)
    ]
    if field("text") or field("points"):
        rows.append(RubricRow(None, field("text"), points_field("points")))
    action = editing_rubric(name, asked, rows, field("version"), who=visitor().name)
    return carry_out(action, "Change the marks that use these items?", lambda _: "The rubric is saved.")


@pages.post("/<name>/names")
def names(name: str) -> ResponseReturnValue:
    session["names"] = bool(field("show"))
    return redirect(url_for(".question", name=name, q=_question(name).name), 303)


def _item_points(item: Item) -> Fraction | None:
    """The form shows points rounded, so an item whose field is untouched keeps its exact points."""
    key = f"points-{item.id}"
    return item.points if field(key) == format_points(item.points) else points_field(key)


def _question(name: str) -> Question:
    """Its name comes in the query, since nbgrader's can hold a slash."""
    for each in site().assignment(name).source.assignment.questions:
        if each.manual and each.name == request.args.get("q"):
            return each
    raise NotFound


def _student(name: str, attempt: int) -> str:
    """The student under whose id this attempt's answers are marked."""
    if attempt >= 2**63 or (student := marking.author_of(site().book, name, attempt)) is None:
        raise NotFound
    return marking.representative(site().assignment(name).grades.current(), student)


def _queue(name: str) -> MarkingQueue:
    book, asked = site().book, _question(name).name
    if not (graded := book.scheme(name).questions.get(asked)) or not graded.manual:
        raise AutograderError(f"{name} has to be graded before {asked} can be marked.")
    return MarkingQueue(book, name, asked, site().assignment(name).grades.current())


def _go_on(name: str, after: str | None) -> ResponseReturnValue:
    queue = _queue(name)
    if found := queue.claim_next(visitor().name, after):
        return redirect(url_for(".answer", name=name, q=queue.question, attempt=found.attempt.id), 303)
    say("Nothing is left for you to mark in this question.")
    return redirect(url_for(".question", name=name, q=queue.question), 303)


def _context(name: str, queue: MarkingQueue) -> dict[str, Any]:
    """What both a question's page and an answer's show."""
    asked, assignment, scheme = _question(name), site().assignment(name).source.assignment, site().book.scheme(name)
    prose = (cell.source for each in assignment.templates for cell in each.cells if cell.kind == "markdown")
    document = MarkdownDocument(prose, assignment.files)
    return {
        "name": name,
        "q": asked.name,
        "title": assignment.title,
        "prompt": render_markdown(asked.prompt, None, document),
        "model_answer": render_markdown(asked.model_answer, None, document) if asked.model_answer else "",
        "max_points": scheme.questions[asked.name].max_points,
        "rubric": rubric_of(site().book, name, asked.name),
        "queue": queue,
        "progress": queue.progress,
    }


def _work(name: str, digest: str) -> Work:
    """`?run` runs the notebook for fresh figures, which takes a sandbox. Nothing else in marking does."""
    served, files = site().assignment(name), site().book.attempts.submission(digest).files
    return served.previewer.execute(files) if "run" in request.args else read_work(served.source.assignment, files)
