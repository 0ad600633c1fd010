"""Reading forms, and sending what is not one of our pages."""

from __future__ import annotations

import io
import re
import shutil
import tempfile
from fractions import Fraction
from pathlib import Path
from typing import IO

from flask import Response, g, request, send_file
from markupsafe import Markup
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import NotFound

from autograder.batch.going_back import WENT_BACK
from autograder.course.model import Files
from autograder.errors import Reader, worded_for
from autograder.files import zip_bytes
from autograder.gradebook.numbers import parse_points
from autograder.intake.files.names import file_name
from autograder.reports.feedback_pages import FeedbackPages, Links
from autograder.reports.render import content_security_policy
from autograder.reports.render.markdown import render_inline
from autograder.web.access import visitor
from autograder.web.services.site import site
from autograder.web.store.links import UserRole
from autograder.web.store.stages import StudentRefusal, slip_days_after

SCRATCH = "autograder-"  # how the names of our temporary folders start


def require_assignment() -> None:
    """Before a view: answer 404 if its address names an assignment that the course does not have."""
    if request.view_args and "name" in request.view_args:
        site().assignment(request.view_args["name"])


def named_student() -> str:
    """The student whose id is in the query. It cannot be in the path, since it can be any text."""
    if found := site().book.students.get(request.args.get("id", "")):
        return found.id
    raise NotFound


def field(name: str) -> str:
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def points_field(name: str) -> Fraction | None:
    return parse_points(field(name) or None)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def in_browser(said: str | Exception) -> str:
    """A message as the visitor should read it: with their way on, and without the server's own folders."""
    is_student = g.get("visitor") is not None and visitor().access is UserRole.STUDENT
    reader = Reader.STUDENT if is_student else Reader.BROWSER
    text = worded_for(reader, said).replace(WENT_BACK, worded_for(reader, WENT_BACK))  # stored, so it came back plain
    course = site().course
    folders = f"{re.escape(str(course))}|{re.escape(tempfile.gettempdir())}.{SCRATCH}\\w+"
    return re.sub(rf"(?:{folders})[/\\]", "", text).replace(str(course), course.name)


def render_message(said: str | Exception) -> Markup:
    return render_inline(in_browser(said))


def uploaded_name(upload: FileStorage) -> str:
    return file_name((upload.filename or "").replace("\\", "/"))


def uploaded_files() -> Files:
    """The form's `files`, by name."""
    chosen = [each for each in request.files.getlist("files") if each.filename]
    files = {uploaded_name(each): each.read() for each in chosen}
    if len(files) < len(chosen):
        raise StudentRefusal("Nothing was handed in: two of the files have the same name. Put them in a zip.")
    return files


def saved(name: str, content: IO[bytes], folder: Path) -> Path:
    """Write an upload under its own name, which messages and the history show."""
    name = "".join(letter for letter in name if letter.isprintable() and letter != ":")
    path = folder / (name[-60:].lstrip(".") or "upload")
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    return path


def download(name: str, content: bytes) -> Response:
    """Never under a type that a browser would show or run."""
    name = "".join(filter(str.isprintable, name))
    response = send_file(io.BytesIO(content), "application/octet-stream", as_attachment=True, download_name=name)
    response.headers["Cache-Control"] = "no-store"
    return response


def download_files(stem: str, files: Files) -> Response:
    if len(files) != 1:
        return download(f"{stem}.zip", zip_bytes(files))
    ((path, content),) = files.items()
    return download(file_name(path), content)


def standalone(page: str | bytes) -> Response:
    """A feedback or report page, under its own policy, which allows no script at all."""
    return Response(page, headers={"Content-Security-Policy": content_security_policy()})


def feedback_page(name: str, student: str, links: Links) -> Response | None:
    served = site().assignment(name)
    with FeedbackPages(
        name,
        course=site().course,
        only=[student],
        run=False,
        slip_days_left={student: slip_days_after(site().book, name, student)},
        links=links,
        assignment=served.source.assignment,
        examples=served.examples.find,
    ) as feedback:
        return standalone(feedback[student]) if student in feedback else None
