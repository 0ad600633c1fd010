"""Signing in through the JupyterHub of which this server is a service. The Hub's groups give the roles."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode, urlsplit

from flask import Blueprint, current_app, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeSerializer
from jupyterhub.services.auth import HubOAuth
from tornado.web import HTTPError
from werkzeug.exceptions import BadRequest, Forbidden, ServiceUnavailable

from autograder.web.identity.provider import IdentityProvider, begin_session
from autograder.web.services.site import Site
from autograder.web.settings import HubService
from autograder.web.store.links import UserRole, Visitor, vouched_for

TRUST_SECONDS = 5  # for so long the Hub's answer about a token is reused, since pages poll and the Hub has one thread

_TOKEN, _NONCE = "hub_token", "hub_nonce"  # keys in the session
_TRY_AGAIN = "That sign-in is out of date, or was started in another browser. Open the course from JupyterHub again."


class JupyterHubLogin(IdentityProvider):
    """A browser's cookie holds an OAuth token of the Hub's, and `submit` sends the token of the student's server."""

    can_sign_out = False  # signing out of the Hub revokes the token

    def __init__(self, site: Site, service: HubService) -> None:
        super().__init__(site)
        self._service, self._hub = service, HubOAuth(cache_max_age=TRUST_SECONDS)

    def identify_browser(self) -> Visitor | None:
        try:
            return self.identify_token(session.get(_TOKEN, ""))
        except Forbidden:  # signing in again tells them why
            return None

    def identify_token(self, token: str) -> Visitor | None:
        if not (token and token.isascii() and token.isprintable()):
            return None
        with _asking_the_hub():
            # The Hub drops this cookie at its own sign-out, which then takes effect here without waiting.
            user = self._hub.user_for_token(token, session_id=request.cookies.get("jupyterhub-session-id", ""))
        return self._visitor(user) if user and user.get("kind") == "user" else None

    def start_sign_in(self) -> str:
        here = urlsplit(request.url)
        page = here.path + f"?{here.query}" * bool(here.query)
        state = _signer().dumps([session.setdefault(_NONCE, secrets.token_hex(16)), page])
        return f"{self._hub.login_url}&{urlencode({'state': state})}"

    def pages(self) -> Blueprint:
        pages = Blueprint("jupyterhub", __name__)
        pages.add_url_rule("/oauth_callback", "callback", self._finish_sign_in)
        return pages

    def _finish_sign_in(self) -> ResponseReturnValue:
        try:
            nonce, page = _signer().loads(request.args.get("state", ""))
        except BadData:
            raise BadRequest(_TRY_AGAIN) from None
        if nonce != session.get(_NONCE) or "code" not in request.args:
            if g.visitor:  # another tab has finished first
                return redirect(url_for("auth.home"))
            raise BadRequest(_TRY_AGAIN)
        try:
            token = self._hub.token_for_code(request.args["code"])
        except HTTPError:
            raise BadRequest(_TRY_AGAIN) from None
        if (person := self.identify_token(token)) is None:
            raise BadRequest(_TRY_AGAIN)
        begin_session(person, _TOKEN, token)
        return redirect(page)

    def _visitor(self, user: dict[str, Any]) -> Visitor:
        """Raises `Forbidden`, with the reason, for a user of the Hub who has no place in this course."""
        login, groups = user["name"], self._service.groups
        if not self._hub.check_scopes(self._hub.access_scopes, user):
            raise Forbidden(
                f"This JupyterHub token of {login} may not use the service {self._service.name}. Stop your server "
                "and start it again. If that does not help, the Hub's administrator must give it that scope."
            )
        for role in (UserRole.INSTRUCTOR, UserRole.MARKER):
            if groups[role] in user["groups"]:
                return Visitor(role, login)
        if groups[UserRole.STUDENT] not in user["groups"]:
            raise Forbidden(
                f"{login} is not in this course. Ask your instructor to add you to the JupyterHub group "
                f"{groups[UserRole.STUDENT]}."
            )
        book = self.site.book
        if not book.students.matches(login):
            book.students.add_missing([login])
        if (student := vouched_for(book, login)) is None:
            raise Forbidden(f"By the class list, {login} has left or could be several students. Tell your instructor.")
        return student


@contextmanager
def _asking_the_hub() -> Iterator[None]:
    try:
        yield
    except HTTPError:  # the library has logged the cause
        raise ServiceUnavailable(
            "JupyterHub did not say who you are, so nothing was saved or handed in. Try again in a moment."
        ) from None


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="jupyterhub")
