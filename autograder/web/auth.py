"""Signing in and out. These pages are open to everybody."""

from flask import Blueprint, Response, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from autograder.reports.render import stylesheet
from autograder.web.access import visitor
from autograder.web.services.site import site
from autograder.web.store.links import Access, holder
from autograder.web.views.common import field

pages = Blueprint("door", __name__)

_HOMES = {Access.STUDENT: "student.home", Access.MARKER: "marking.home", Access.INSTRUCTOR: "instructor.home"}


@pages.get("/")
def home() -> ResponseReturnValue:
    return redirect(url_for(_HOMES[visitor().access] if visitor() else ".sign_in"))


@pages.get("/sign-in")
def sign_in() -> ResponseReturnValue:
    return render_template("sign_in.html", failed=False)


@pages.post("/sign-in")
def enter() -> ResponseReturnValue:
    token = field("link").rpartition("#")[2]
    if holder(site().book, token) is None:
        return render_template("sign_in.html", failed=True), 401
    if session.get("token") != token:  # or forms in their other tabs would go out of date
        session.clear()
    session["token"], session.permanent = token, True
    return redirect(url_for(".home"), 303)


@pages.post("/sign-out")
def leave() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for(".sign_in"), 303)


@pages.get("/base.css")
def base_css() -> ResponseReturnValue:
    response = Response(stylesheet(), mimetype="text/css", headers={"Cache-Control": "no-cache"})
    response.add_etag()
    return response.make_conditional(request)
