"""Signing in by a launch from an LMS, and the other pages that an LMS opens.

Nothing here needs a cookie inside the LMS's frame, where browsers block it. Registering and choosing an assignment
start no session, so they happen in the frame. A launch that signs somebody in moves to a window of its own first.
"""

from __future__ import annotations

import hashlib
from typing import Any

from flask import Blueprint, Response, jsonify, make_response, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from autograder.errors import AutograderError
from autograder.gradebook.times import now
from autograder.lms.lti import registration
from autograder.lms.lti.deep_linking import choice_of
from autograder.lms.lti.launch import AGAIN, LOGIN_SECONDS, Launch, LaunchRefused
from autograder.lms.lti.transport import PlatformError
from autograder.web.identity.provider import IdentityProvider, begin_session
from autograder.web.services.lti import NotConnected, lti
from autograder.web.services.site import site
from autograder.web.store import lti_sessions
from autograder.web.store.links import UserRole, Visitor
from autograder.web.store.stages import AssignmentStage, window
from autograder.web.views.common import in_browser

pages = Blueprint("launch", __name__, url_prefix="/lti")

_KEY = "lti"
_LOGIN_FIELDS = ("iss", "client_id", "login_hint", "lti_message_hint")
# An LMS's pages need not be at its issuer's address, so any site may frame these. They act on no session.
_FRAMED = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors *"


class LtiLaunches(IdentityProvider):
    def identify_browser(self) -> Visitor | None:
        return lti_sessions.holder(self.site.book, session[_KEY]) if _KEY in session else None

    def end_session(self) -> None:
        if _KEY in session:
            lti_sessions.end(self.site.book, session[_KEY])

    def pages(self) -> Blueprint:
        return pages


@pages.get("/keys")
def keys() -> ResponseReturnValue:
    return jsonify(lti().records.public_keys())


@pages.get("/canvas.json")
def canvas_configuration() -> ResponseReturnValue:
    return jsonify(registration.canvas_configuration(lti().tool))


@pages.get("/register/<invitation>")
def register(invitation: str) -> ResponseReturnValue:
    configuration, token = request.args.get("openid_configuration", ""), request.args.get("registration_token")
    registration.register(lti().records, lti().tool, invitation, configuration, token)
    return _framed("registered")


@pages.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    fields = {name: request.values[name] for name in _LOGIN_FIELDS if name in request.values}
    state, onward = lti().launches.start(fields)
    is_choosing = request.values.get("target_link_uri", "").partition("?")[0] == lti().tool.address("choose")
    if request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame") and not is_choosing:
        return _framed("new_window", address=url_for(".login", **dict[str, Any](fields)))
    response = make_response(redirect(onward))
    response.set_cookie(_cookie(state), state, LOGIN_SECONDS, httponly=True, **_cookie_scope())
    return response


@pages.post("/launch")
def launch() -> ResponseReturnValue:
    if error := request.form.get("error"):
        raise LaunchRefused(f"The LMS has not signed you in ({error[:80]}). {AGAIN}")
    state = request.form.get("state", "")
    checked = lti().launches.check(request.form.get("id_token", ""), state)
    lti().require_our_course(checked)
    if checked.deep_linking:
        return _choose(checked)
    # A form that another site sends carries none of our cookies, but the request that follows it does.
    return redirect(url_for(".enter", ticket=lti().arrivals.issue((state, checked))), 303)


@pages.get("/enter")
def enter() -> ResponseReturnValue:
    """Only the browser that began the login may end it, or somebody could sign a classmate in as themselves."""
    if (arrival := lti().arrivals.take(request.args.get("ticket", ""))) is None:
        raise LaunchRefused(f"This sign-in was used already, or has expired. {AGAIN}")
    state, checked = arrival
    if request.cookies.get(_cookie(state)) != state:
        raise LaunchRefused(
            f"This browser did not begin the sign-in, or has blocked its cookie. {AGAIN} "
            "If this happens again, ask your instructor to have the activity open in a new window."
        )
    person = lti().admit(checked)
    begin_session(person, _KEY, lti_sessions.start(site().book, checked.account, person))
    if (name := lti().assignment_of(checked)) and checked.column_url:
        lti().records.keep_activity(checked.column_url, name)
    response = make_response(redirect(_landing(person, name), 303))
    response.delete_cookie(_cookie(state), **_cookie_scope())
    return response


@pages.errorhandler(AutograderError)
def refuse(error: AutograderError) -> ResponseReturnValue:
    """No message here can quote an assignment, so anybody may read it."""
    if isinstance(error, PlatformError):
        return _framed("refused", heading="The LMS could not be asked", message=in_browser(error)), 502
    heading = "Connect your course" if isinstance(error, NotConnected) else "That did not work"
    return _framed("refused", heading=heading, message=in_browser(error)), 403


def _choose(checked: Launch) -> Response:
    """Each assignment's button posts its signed answer straight to the LMS."""
    if lti().admit(checked).access is not UserRole.INSTRUCTOR:
        raise LaunchRefused("Only the course's instructors can add an assignment.")
    titles = {served.name: served.source.title for served in site().assignments()}
    choices = [(title, choice_of(lti().records, lti().tool, checked, name, title)) for name, title in titles.items()]
    assert checked.deep_linking
    return _framed("choose", choices=choices, address=checked.deep_linking["deep_link_return_url"])


def _landing(person: Visitor, name: str | None) -> str:
    if name and person.access is UserRole.INSTRUCTOR:
        return url_for("instructor.assignment", name=name)
    if name and person.student and window(site().book, name, person.student, now()).stage is not AssignmentStage.HIDDEN:
        return url_for("student.assignment", name=name)
    return url_for("auth.home")


def _cookie(state: str) -> str:
    """Each login has its own, since several activities may be opened at once."""
    return f"lti-{hashlib.sha256(state.encode()).hexdigest()[:12]}"


def _cookie_scope() -> dict[str, Any]:
    return {"path": url_for(".enter"), "samesite": "Lax", "secure": site().settings.is_secure}


def _framed(page: str, **shown: object) -> Response:
    return Response(render_template(f"lti/{page}.html", **shown), headers={"Content-Security-Policy": _FRAMED})
