"""The rules that every form follows, so that no view has to.

1. The message comes from what changed: a view calls `say` with what the library reports.
2. A reload or a double click never repeats an action: the same form sent twice gets its first answer again.
3. A refused form keeps what was typed: a view raises `AutograderError`, and the form's page is shown again, filled in.
4. Leaving a page keeps a draft: `app.js` stores it in the browser, until a page says that the form was saved.

A view that must ask first returns `confirm(...)`.
"""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Response, current_app, g, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeSerializer
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import RequestEntityTooLarge, TooManyRequests

from autograder.errors import AutograderError
from autograder.gradebook.grades.summaries import ScoreChange
from autograder.web.access import may_read, visitor
from autograder.web.services.site import site
from autograder.web.services.visits import Confirmation, FormOutcome, News, SentForm, Visit

pages = Blueprint("confirmation", __name__, url_prefix="/confirm")

ALREADY_SO = "Nothing changed: that was already so."
_OUT_OF_DATE = "That question is no longer open: it was answered already, or has expired. Check how things stand."


def visit() -> Visit:
    return site().visits.of(visitor())


def say(text: str, kind: str = "good") -> None:
    """Show a message on the next page. `kind` is "good", "warn" or "bad"."""
    visit().news.messages.append((kind, text))


def report(changed: bool, text: str, undo: int | None = None, unchanged: str = ALREADY_SO) -> None:
    """Say `text` only if something did change. `undo` is the number of the change, if it can be taken back."""
    if changed:
        say(text)
        visit().news.undo = undo
    else:
        say(unchanged, "warn")


def back() -> ResponseReturnValue:
    """Return to the page that held the form."""
    return redirect(g.form.page or url_for("auth.home"), 303)


def confirm(
    heading: str,
    choices: Mapping[str, Callable[[], ResponseReturnValue]],
    notes: Sequence[str] = (),
    moves: Sequence[ScoreChange] = (),
) -> ResponseReturnValue:
    """Ask before acting. Each choice is a button's label and what to do if it is pressed; "Cancel" is added."""
    asked = Confirmation(secrets.token_hex(8), g.form, heading, notes, moves, choices)
    visit().confirmation, g.is_finished = asked, False
    return redirect(url_for("confirmation.show", id=asked.id), 303)


def following_the_rules(view: Callable[..., Any]) -> Callable[..., ResponseReturnValue]:
    """Wrap a view that handles a form."""

    @wraps(view)
    def handle(**arguments: Any) -> Response:
        theirs, form, fingerprint = visit(), _sent_form(), _fingerprint()
        with theirs.lock:
            if form.page and theirs.last and theirs.last.fingerprint == fingerprint:
                theirs.news = theirs.last.news
                return _copy(theirs.last.response)
            theirs.news, theirs.last, g.form, g.is_finished = News(), None, form, True
            try:
                response = make_response(view(**arguments))
            except (AutograderError, TooManyRequests, RequestEntityTooLarge) as error:
                if not g.form.page or (isinstance(error, AutograderError) and not may_read(error)):
                    raise
                say(error.message if isinstance(error, AutograderError) else str(error.description), "bad")
                return make_response(_back_unsaved())
            theirs.news.saved = g.form.action if g.is_finished else ""
            theirs.last = FormOutcome(fingerprint, _copy(response), theirs.news)
            return response

    return handle


class PageForms:
    """What the templates know about forms, as `forms`. Making one takes the news, so that it is shown once."""

    def __init__(self) -> None:
        self.news, self.owner = News(), ""
        self._action = ""  # of the form being rendered
        if g.get("visitor"):
            self.news, visit().news = visit().news, News()
            self.owner = hashlib.sha256(repr(visitor()).encode()).hexdigest()[:12]  # of the drafts in a browser

    def open(self, action: str) -> str:
        """Start a form. Returns its token, which tells it from every other copy and names the page that it is on."""
        self._action, here = action, urlsplit(request.url)
        return _signer().dumps([secrets.token_hex(8), here.path + f"?{here.query}" * bool(here.query), action])

    def close(self) -> str:
        self._action = ""
        return ""

    def was_refused(self, action: str) -> bool:
        return self.news.refused is not None and self.news.refused.action == action

    def value(self, name: str, default: object) -> object:
        """What was typed into this field of the open form if that was refused, else `default`."""
        return next(iter(typed.get(name, ())), default) if (typed := self._typed()) is not None else default

    def is_checked(self, name: str, value: object, default: bool) -> bool:
        return str(value) in typed.get(name, ()) if (typed := self._typed()) is not None else default

    def _typed(self) -> dict[str, list[str]] | None:
        refused = self.news.refused
        return refused.values if refused and refused.action == self._action else None


def page_forms() -> PageForms:
    """The one for this request."""
    if "page_forms" not in g:
        g.page_forms = PageForms()
    found: PageForms = g.page_forms
    return found


@pages.get("/<id>")
def show(id: str) -> ResponseReturnValue:
    if not (asked := _waiting(id)):
        return _too_late()
    students = site().book.students.all([move.student for move in asked.moves])
    return render_template("confirm.html", asked=asked, students=students)


@pages.post("/<id>")
def decide(id: str) -> ResponseReturnValue:
    if not (asked := _waiting(id)):
        return _too_late()
    visit().confirmation, g.form = None, asked.form
    if action := asked.choices.get(request.form.get("choice", "")):
        return action()
    say("Cancelled. Nothing was changed.", "warn")
    return _back_unsaved()


def _waiting(id: str) -> Confirmation | None:
    asked = visit().confirmation
    return asked if asked and asked.id == id else None


def _too_late() -> ResponseReturnValue:
    say(_OUT_OF_DATE, "warn")
    return redirect(url_for("auth.home"), 303)


def _back_unsaved() -> ResponseReturnValue:
    visit().news.refused, g.is_finished = g.form, False
    return back()


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="form")


def _sent_form() -> SentForm:
    """Its page and action are empty if it did not come from one of our pages."""
    try:
        _, page, action = _signer().loads(request.form.get("form_token", ""))
    except BadData:
        page = action = ""
    return SentForm(page, action, request.form.to_dict(flat=False))


def _fingerprint() -> bytes:
    """Equal for two requests only if they send the same values, from the same copy of a form."""
    files = [(name, upload.filename, _digest(upload)) for name, upload in request.files.items(multi=True)]
    return hashlib.sha256(ascii((request.full_path, list(request.form.items(multi=True)), files)).encode()).digest()


def _digest(upload: FileStorage) -> bytes:
    digest: bytes = hashlib.file_digest(upload.stream, "sha256").digest()  # type: ignore[call-overload]
    upload.stream.seek(0)
    return digest


def _copy(response: Response) -> Response:
    response.direct_passthrough = False  # so that a download can be read
    return Response(response.get_data(), response.status_code, list(response.headers))
