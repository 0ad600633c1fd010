"""Who is asking, and whether they may. Every request passes through here before its body is read."""

from __future__ import annotations

from contextlib import suppress

from flask import Flask, current_app, g, request
from werkzeug.exceptions import Forbidden, ServiceUnavailable, Unauthorized

from autograder.errors import AutograderError
from autograder.web.identity.provider import providers
from autograder.web.services.site import site
from autograder.web.settings import MAX_CLASS_ZIP, MAX_FORM
from autograder.web.store.links import UserRole, Visitor
from autograder.web.store.stages import StudentRefusal

# By blueprint. One that is not listed is closed to everybody.
ADMITS = {
    "student": {UserRole.STUDENT},
    "api": {UserRole.STUDENT},
    "marking": {UserRole.MARKER, UserRole.INSTRUCTOR},
    "changes": {UserRole.MARKER, UserRole.INSTRUCTOR},
    "instructor": {UserRole.INSTRUCTOR},
    "one_student": {UserRole.INSTRUCTOR},
    "canvas": {UserRole.INSTRUCTOR},
    "lti": {UserRole.INSTRUCTOR},
    "sheets": {UserRole.INSTRUCTOR},
    "export": {UserRole.INSTRUCTOR},
    "report": {UserRole.INSTRUCTOR},
    "review": {UserRole.INSTRUCTOR},
    "people": {UserRole.INSTRUCTOR},
    "confirmation": set(UserRole),  # each person reaches only their own
}
_HAND_INS = ("student.upload", "api.upload")
_INSTRUCTORS_UPLOADS = ("instructor.grade", "review.replace", "people.roster", "sheets.read")


def check_access() -> None:
    """Set `g.visitor` and the limit on the body's size, and refuse whoever the page is not for."""
    g.visitor = None
    if request.endpoint == "static":
        return
    _identify()
    if request.endpoint is None:
        return
    request.max_content_length = _size_limit()
    if request.blueprint in current_app.extensions["providers_pages"]:
        return
    if request.blueprint != "auth":
        if g.visitor is None:
            raise Unauthorized(_why_signed_out())
        if g.visitor.access not in ADMITS.get(request.blueprint or "", ()):
            raise Forbidden(f"You are signed in as {g.visitor.name}, and this is not for {g.visitor.access}s.")
    if request.blueprint != "api":  # which takes no cookie and no proxy's word, so no other site can call it
        current_app.extensions["csrf"].protect()


def visitor() -> Visitor:
    found: Visitor = g.visitor
    return found


def may_read(error: AutograderError) -> bool:
    """An error that was not written for students may quote a solution."""
    return isinstance(error, StudentRefusal) or (g.visitor is not None and visitor().access is not UserRole.STUDENT)


def is_instructor(app: Flask, cookies: str) -> bool:
    """For a request that has not reached the app yet."""
    with app.test_request_context(environ_overrides={"HTTP_COOKIE": cookies}):
        with suppress(ServiceUnavailable):  # the app will say so
            _identify()
        return g.visitor is not None and visitor().access is UserRole.INSTRUCTOR


def start_sign_in() -> str | None:
    """Where to send a signed-out browser, if some provider can sign it in from there."""
    return next(filter(None, (provider.start_sign_in() for provider in providers())), None)


def _identify() -> None:
    """Set `g.visitor`, and `g.provider` to the provider that knows them."""
    g.visitor, token = None, request.headers.get("Authorization", "").removeprefix("Bearer ")
    for provider in providers():
        if found := provider.identify_token(token) if request.blueprint == "api" else provider.identify_browser():
            g.visitor, g.provider = found, provider
            return


def _why_signed_out() -> str:
    if request.blueprint == "api" and site().settings.hub:
        return "Your token no longer works. On JupyterHub, stop your server and start it again. Or ask for a new link."
    if request.blueprint == "api" or request.method != "POST":
        return "Open your personal link to sign in. If it no longer works, ask for a new one."
    if request.endpoint in _HAND_INS:
        return "Your work was not handed in, because you are signed out. Sign in, and hand it in again."
    return "Nothing was saved or handed in, because you are signed out. Sign in, and send the form again."


def _size_limit() -> int:
    if request.endpoint in _HAND_INS:
        return MAX_FORM + site().settings.max_upload  # the files themselves are measured exactly
    return MAX_FORM + MAX_CLASS_ZIP * (request.endpoint in _INSTRUCTORS_UPLOADS)
