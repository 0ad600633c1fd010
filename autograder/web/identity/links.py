"""Signing in with a personal link."""

from __future__ import annotations

from flask import session

from autograder.web.identity.provider import IdentityProvider, begin_session
from autograder.web.store import links
from autograder.web.store.links import Visitor

_KEY = "secret"


class PersonalLinks(IdentityProvider):
    def identify_browser(self) -> Visitor | None:
        return links.session_holder(self.site.book, session[_KEY]) if _KEY in session else None

    def identify_token(self, token: str) -> Visitor | None:
        return links.holder(self.site.book, token)

    def end_session(self) -> None:
        if _KEY in session:
            links.end_session(self.site.book, session[_KEY])

    def sign_in(self, token: str) -> bool:
        """Start a session for the holder of this token. False if it belongs to no working link."""
        if person := self.identify_token(token):
            begin_session(person, _KEY, links.start_session(self.site.book, token))
            session.permanent = True
        return person is not None
