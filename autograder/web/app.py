"""The Flask app: its settings, headers and error pages."""

from __future__ import annotations

import hashlib
import logging
import secrets
from datetime import datetime, timedelta

from flask import Flask, Response, make_response, redirect, render_template, request
from flask_wtf.csrf import CSRFError, CSRFProtect
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge

from autograder.batch.review import OVERTAKEN
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.grades.final import RIVAL_ATTEMPTS
from autograder.gradebook.grades.summaries import is_queued, points_so_far
from autograder.gradebook.times import format_duration, format_time, now, parse_zone
from autograder.intake.files.limits import MB
from autograder.reports import plots
from autograder.reports.render import render_code, render_markdown, render_phrase
from autograder.reports.render.markdown import render_inline
from autograder.results import format_points
from autograder.student.replies import HIDDEN_REMAIN
from autograder.web import auth, forms
from autograder.web.access import check_access, may_read, start_sign_in
from autograder.web.identity import providers_for
from autograder.web.services.site import Site
from autograder.web.settings import MAX_FORM
from autograder.web.views import (
    api,
    canvas,
    changes,
    export,
    instructor,
    marking,
    one_student,
    people,
    report,
    review,
    sheets,
    student,
)
from autograder.web.views.common import in_browser, render_message

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_SECRET = "web/secret"  # signs forms. It cannot sign anyone in: that takes a token

log = logging.getLogger("autograder")


def create_app(site: Site) -> Flask:
    app, secret = Flask(__name__), _secret(site.book)
    app.extensions["site"] = site
    app.config.update(
        SECRET_KEY=secret,
        SESSION_COOKIE_NAME=f"autograder-{hashlib.sha256(secret).hexdigest()[:8]}",  # courses may share a host
        SESSION_COOKIE_PATH=site.settings.prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=site.settings.is_secure,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
        WTF_CSRF_CHECK_DEFAULT=False,  # `check_access` checks, once it has set the limit on size
        WTF_CSRF_TIME_LIMIT=None,  # a page may be open for hours before a deadline
        WTF_CSRF_SSL_STRICT=False,  # it wants a referrer
    )
    app.url_map.strict_slashes = app.url_map.merge_slashes = False  # their redirects would lead past a proxy
    CSRFProtect(app)
    app.before_request(check_access)
    app.after_request(_add_headers)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(AutograderError, _our_error)
    instructors = (instructor, one_student, review, report, export, sheets, canvas, people)
    for views in (auth, forms, student, api, marking, changes, *instructors):
        app.register_blueprint(views.pages)
    if site.settings.lti:
        _add_lti(app, site)
    for rule in app.url_map.iter_rules():
        if "POST" in (rule.methods or ()) and not rule.endpoint.startswith(("auth.", "api.")):
            app.view_functions[rule.endpoint] = forms.following_the_rules(app.view_functions[rule.endpoint])
    _add_identity_providers(app, site)

    jinja = app.jinja_env
    jinja.undefined, jinja.trim_blocks, jinja.lstrip_blocks = StrictUndefined, True, True
    jinja.filters.update(points=format_points, time=format_time, duration=format_duration, relative=_relative)
    jinja.filters.update(
        when=_when, markdown=render_markdown, inline=render_inline, code=render_code, phrase=render_phrase
    )
    jinja.filters.update(message=render_message, labelled=lambda values: [(each, each) for each in values])
    jinja.globals.update(course=site.course.name, settings=site.settings, HIDDEN_REMAIN=HIDDEN_REMAIN)
    jinja.globals.update(RIVAL_ATTEMPTS=RIVAL_ATTEMPTS, OVERTAKEN=OVERTAKEN)
    jinja.globals.update(plots=plots, points_so_far=points_so_far, is_queued=is_queued, page_forms=forms.page_forms)
    return app


def _add_lti(app: Flask, site: Site) -> None:
    from autograder.web.services.lti import LtiService  # these need an extra
    from autograder.web.views import lti

    app.extensions["lti"] = service = LtiService(site)
    app.register_blueprint(lti.pages)
    service.sync.start()
    site.closing.callback(service.sync.close)


def _add_identity_providers(app: Flask, site: Site) -> None:
    app.extensions["identity"], app.extensions["providers_pages"] = providers_for(site), set()
    for provider in app.extensions["identity"]:
        if pages := provider.pages():
            app.register_blueprint(pages)
            app.extensions["providers_pages"].add(pages.name)


def _secret(book: Gradebook) -> bytes:
    with book.database.write():
        if (secret := book.documents.get(_SECRET)) is None:
            book.documents.put(_SECRET, secret := secrets.token_bytes(32))
    return secret


def _when(moment: datetime, zone: str) -> str:
    """To read at a glance. Receipts and the history have the seconds."""
    local = moment.astimezone(parse_zone(zone) if zone else None)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"


def _relative(moment: datetime) -> str:
    span = " ".join(format_duration(abs(moment - now())).split()[:2])
    return f"in {span}" if moment > now() else f"{span} ago"


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    if "frame-ancestors *" in response.headers["Content-Security-Policy"]:  # a page for an LMS's frame
        del response.headers["X-Frame-Options"]
    return response


def _http_error(error: HTTPException) -> Response:
    message = error.description or ""
    if isinstance(error, CSRFError):
        message = "That form is out of date, so nothing was saved. Go back, reload the page and try again."
    elif isinstance(error, NotFound):
        message = "There is no such page, or it is not open to you."
    elif message == RequestEntityTooLarge.description:
        megabytes = max(1, ((request.max_content_length or 0) - MAX_FORM) // MB)
        message = f"That is larger than the limit of {megabytes} MB. Nothing was saved."
    response = _error_page(error.code or 500, error.name, message)
    response.headers.update([header for header in error.get_headers() if header[0] != "Content-Type"])
    return response


def _our_error(error: AutograderError) -> Response:
    if may_read(error):
        return _error_page(409, "That cannot be done", in_browser(error))
    log.error("%s: %s", request.path, error)
    return _error_page(503, "Something is wrong on our side", "Nothing was saved. Try again, or tell your instructor.")


def _error_page(status: int, heading: str, message: str) -> Response:
    if request.blueprint == "api":
        return Response(message, status, mimetype="text/plain")
    if status == 401:
        is_page = request.method == "GET" and request.headers.get("Sec-Fetch-Mode", "navigate") == "navigate"
        if is_page and (address := start_sign_in()):
            return make_response(redirect(address))
        return make_response(
            render_template("sign_in.html", problem=message if request.method == "POST" else ""), status
        )
    return make_response(render_template("error.html", heading=heading, message=message), status)
