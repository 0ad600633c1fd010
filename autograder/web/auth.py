"""Signing in and out. These pages are open to everybody."""

from flask import Blueprint, Response, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from autograder.reports.render import stylesheet
from autograder.web.access import start_sign_in, visitor
from autograder.web.identity.links import PersonalLinks
from autograder.web.identity.provider import providers
from autograder.web.services.site import site
from autograder.web.store.links import UserRole
from autograder.web.store.marking import release_claims
from autograder.web.views.common import field

pages = Blueprint("auth", __name__)

_BAD_LINK = "That link does not work. It may be incomplete, or have been replaced. Ask your instructor for a new one."
_HOMES = {UserRole.STUDENT: "student.home", UserRole.MARKER: "marking.home", UserRole.INSTRUCTOR: "instructor.home"}


@pages.get("/")
def home() -> ResponseReturnValue:
    return redirect(url_for(_HOMES[visitor().access]) if visitor() else start_sign_in() or url_for(".sign_in"))


@pages.get("/sign-in")
def sign_in() -> ResponseReturnValue:
    return render_template("sign_in.html", problem="")


@pages.post("/sign-in")
def enter() -> ResponseReturnValue:
    if not PersonalLinks(site()).sign_in(field("link").rpartition("#")[2]):
        return render_template("sign_in.html", problem=_BAD_LINK), 401
    return redirect(url_for(".home"), 303)


@pages.post("/sign-out")
def leave() -> ResponseReturnValue:
    if visitor():
        for provider in providers():
            provider.end_session()
        site().visits.forget(visitor())
        if visitor().access is not UserRole.STUDENT:
            release_claims(site().book, visitor().name)
    session.clear()
    return redirect(url_for(".sign_in"), 303)


@pages.get("/base.css")
def base_css() -> ResponseReturnValue:
    response = Response(stylesheet(), mimetype="text/css", headers={"Cache-Control": "no-cache"})
    response.add_etag()
    return response.make_conditional(request)
