"""Marking written answers. An answer's address names an attempt, never a student."""

from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from autograder.course.model import Question
from autograder.errors import AutograderError
from autograder.intake import read_work
from autograder.intake.model import Work
from autograder.reports.feedback_view import has_outputs, notebook_views
from autograder.reports.render import MarkdownDocument, render_markdown
from autograder.web.access import visitor
from autograder.web.services.excerpt import excerpt
from autograder.web.services.site import site
from autograder.web.store.marking import NOT_MARKABLE, answer_of, author_of, claim, claim_next, claimed, save_mark
from autograder.web.views.common import field, points_field, reported

pages = Blueprint("marking", __name__, url_prefix="/marking")


@pages.get("/")
def home() -> ResponseReturnValue:
    found = [(station, station.board.progress().values()) for station in site().stations()]
    return render_template("marking/home.html", assignments=[each for each in found if each[1]])


@pages.get("/<name>")
def question(name: str) -> ResponseReturnValue:
    book, context = site().book, _context(name)
    return render_template(
        "marking/question.html",
        answers=site().station(name).board.answers(context["q"]),
        claims=claimed(book, name, context["q"]),
        people=book.students.all() if session.get("names") else None,
        **context,
    )


@pages.post("/<name>/next")
def next_answer(name: str) -> ResponseReturnValue:
    after = request.form.get("after", type=int)
    return _go_on(name, _question(name).name, _student(name, after) if after else None)


@pages.get("/<name>/answers/<int:attempt>")
def answer(name: str, attempt: int) -> ResponseReturnValue:
    return _answer_page(name, attempt)


@pages.post("/<name>/answers/<int:attempt>")
def save(name: str, attempt: int) -> ResponseReturnValue:
    asked, student = _question(name).name, _student(name, attempt)
    seen = {"version": field("version"), "digest": field("digest"), "marker": visitor().name}
    try:
        points, items = points_field("points"), request.form.getlist("item", type=int)
        save_mark(site().book, name, asked, student, points=points, items=items, comment=field("comment"), **seen)
    except AutograderError as error:
        return _answer_page(name, attempt, error.message), 409
    session["marked"] = [name, asked, attempt]
    return _go_on(name, asked, student)


@pages.get("/<name>/notebooks/<int:attempt>")
def notebook(name: str, attempt: int) -> ResponseReturnValue:
    asked, counted = _question(name).name, site().book.grade(name, _student(name, attempt)).attempt
    if counted is None:
        raise NotFound
    notebooks = notebook_views(_work(name, counted.digest), site().station(name).shelf.assignment.files)
    return render_template("marking/notebook.html", name=name, q=asked, attempt=attempt, notebooks=notebooks)


@pages.post("/<name>/rubric")
def rubric(name: str) -> ResponseReturnValue:
    asked, item = _question(name).name, request.form.get("item", type=int)
    with reported("Saved. Every mark that uses this item follows it." if item else "The item was added."):
        points = points_field("points")
        if points is None or not (item or field("text")):
            raise AutograderError("A rubric item needs a text and a number of points.")
        with site().book.edit(name, [], who=visitor().name) as edit:
            edit.rubric_item(asked, item, points, field("text"))
    return redirect(url_for(".question", name=name, q=asked), 303)


@pages.post("/<name>/names")
def names(name: str) -> ResponseReturnValue:
    session["names"] = not session.get("names")
    return redirect(url_for(".question", name=name, q=_question(name).name), 303)


def _question(name: str) -> Question:
    """Its name comes in the query, since nbgrader's can hold a slash."""
    for each in site().station(name).shelf.assignment.questions:
        if each.manual and each.name == request.args.get("q"):
            return each
    raise NotFound


def _student(name: str, attempt: int) -> str:
    if attempt >= 2**63 or (student := author_of(site().book, name, attempt)) is None:
        raise NotFound
    return student


def _go_on(name: str, asked: str, after: str | None) -> ResponseReturnValue:
    if found := claim_next(site().station(name).board, asked, visitor().name, after):
        return redirect(url_for(".answer", name=name, q=asked, attempt=found.attempt.id), 303)
    flash("Nothing is left for you to mark in this question.", "good")
    return redirect(url_for(".question", name=name, q=asked), 303)


def _context(name: str) -> dict[str, Any]:
    book, asked, assignment = site().book, _question(name), site().station(name).shelf.assignment
    scheme, progress = book.scheme(name), site().station(name).board.progress()
    if asked.name not in scheme.questions or asked.name not in progress:
        raise AutograderError(f"{name} has to be graded before {asked.name} can be marked.")
    prose = (cell.source for each in assignment.templates for cell in each.cells if cell.kind == "markdown")
    document = MarkdownDocument(prose, assignment.files)
    return {
        "name": name,
        "q": asked.name,
        "title": assignment.title,
        "prompt": render_markdown(asked.prompt, None, document),
        "model_answer": render_markdown(asked.model_answer, None, document) if asked.model_answer else "",
        "max_points": scheme.questions[asked.name].max_points,
        "rubric": list(scheme.rubrics.get(asked.name, {}).values()),
        "progress": progress[asked.name],
    }


def _work(name: str, digest: str) -> Work:
    """`?run` runs the notebook for fresh figures, which takes a sandbox. Nothing else in marking does."""
    station, files = site().station(name), site().book.attempts.submission(digest).files
    return station.previewer.execute(files) if "run" in request.args else read_work(station.shelf.assignment, files)


def _answer_page(name: str, attempt: int, problem: str = "") -> str:
    """After a `problem`, the form keeps what the marker entered."""
    book, student, asked = site().book, _student(name, attempt), _question(name).name
    claim(book, name, asked, [student], visitor().name)
    context, found = _context(name), answer_of(book, name, asked, student)
    if found is None:
        raise AutograderError(NOT_MARKABLE)
    last = session.get("marked", [])
    mark = found.grade.mark.value if found.grade.mark else None
    work = _work(name, found.attempt.digest)
    other = claimed(book, name, asked).get(student) if found.grade.waits else None
    return render_template(
        "marking/answer.html",
        answer=found,
        number=site().station(name).board.number(asked, student),
        people=book.students.all([student]) if session.get("names") else None,
        excerpt=excerpt(work, asked, site().station(name).shelf.assignment.files),
        has_outputs=has_outputs(work),
        other_marker=other if other != visitor().name else None,
        previous=last[2] if last[:2] == [name, asked] and last[2] != attempt else None,
        problem=problem,
        ticked=request.form.getlist("item", type=int) if problem else mark.items if mark else (),
        points=field("points") if problem else mark.points if mark and (mark.points or not mark.items) else None,
        comment=field("comment") if problem else found.grade.comment,
        **context,
    )
