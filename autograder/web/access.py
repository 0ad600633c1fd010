"""Who is asking, and whether they may. Every request passes through here before its body is read."""

from __future__ import annotations

from flask import Flask, current_app, g, request, session
from werkzeug.exceptions import Forbidden, Unauthorized

from autograder.web.services.site import site
from autograder.web.settings import MAX_CLASS_ZIP, MAX_FORM
from autograder.web.store.links import Access, Visitor, holder, vouched_for

# By blueprint. One that is not listed is closed to everybody.
ADMITS = {
    "student": {Access.STUDENT},
    "api": {Access.STUDENT},
    "marking": {Access.MARKER, Access.INSTRUCTOR},
    "instructor": {Access.INSTRUCTOR},
    "people": {Access.INSTRUCTOR},
}


def guard() -> None:
    g.visitor = None
    if request.endpoint == "static":
        return
    g.visitor = _identify()
    if request.endpoint is None:
        return
    if request.blueprint != "door":
        if g.visitor is None:
            raise Unauthorized("Open your personal link to sign in. If it no longer works, ask for a new one.")
        if g.visitor.access not in ADMITS.get(request.blueprint or "", ()):
            raise Forbidden(f"You are signed in as {g.visitor.name}, and this is not for {g.visitor.access}s.")
    request.max_content_length = _size_limit()
    if request.blueprint != "api":  # which takes no cookie and no proxy's word, so no other site can call it
        current_app.extensions["csrf"].protect()


def visitor() -> Visitor:
    found: Visitor = g.visitor
    return found


def is_instructor(app: Flask, cookies: str) -> bool:
    """For a request that has not reached the app yet."""
    with app.test_request_context(environ_overrides={"HTTP_COOKIE": cookies}):
        found = holder(site().book, session.get("token", ""))
    return found is not None and found.access is Access.INSTRUCTOR


def _identify() -> Visitor | None:
    book, settings = site().book, site().settings
    if request.blueprint == "api":
        return holder(book, request.headers.get("Authorization", "").removeprefix("Bearer "))
    if "token" in session and (found := holder(book, session["token"])):
        return found
    if settings.user_header and request.remote_addr == settings.proxy:
        login = request.headers.get(settings.user_header, "").encode("latin-1").decode(errors="replace")
        return vouched_for(book, login) if login else None
    return None


def _size_limit() -> int:
    if request.endpoint in ("student.upload", "api.upload"):
        return MAX_FORM + site().settings.max_upload  # the files themselves are measured exactly
    return MAX_FORM + MAX_CLASS_ZIP * (request.endpoint in ("instructor.grade", "people.roster"))
