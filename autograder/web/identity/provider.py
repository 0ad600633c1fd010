"""The interface of a way to sign in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from flask import Blueprint, current_app, g, session

from autograder.web.services.site import Site
from autograder.web.store.links import Visitor


class IdentityProvider(ABC):
    """Says who sent a request. It is asked on every request, so that access can be taken away."""

    can_sign_out: ClassVar[bool] = True  # False if the next request would sign the person in again

    def __init__(self, site: Site) -> None:
        self.site = site

    @abstractmethod
    def identify_browser(self) -> Visitor | None:
        """The person whom this request's cookies or headers stand for."""

    def identify_token(self, token: str) -> Visitor | None:
        """The person whose token `autograder submit` or `fetch` has sent."""
        return None

    def pages(self) -> Blueprint | None:
        """The pages of its sign-in. Anybody may open them without a CSRF token, so they must check all they get."""
        return None

    def start_sign_in(self) -> str | None:
        """Where to send a signed-out browser, if signing in can start from our side."""
        return None

    def end_session(self) -> None:
        """Make what this browser's cookie holds useless, even to somebody who has copied it."""
        return


def providers() -> list[IdentityProvider]:
    """Those of the app that is serving this request."""
    found: list[IdentityProvider] = current_app.extensions["identity"]
    return found


def begin_session(person: Visitor, key: str, secret: str) -> None:
    """Sign this browser in, in place of whoever it stood for. The provider finds `secret` again in `session[key]`."""
    for provider in providers():
        provider.end_session()
    csrf_token = session.get("csrf_token")
    session.clear()
    if csrf_token and person == g.visitor:  # for the same person, the forms in their other tabs stay valid
        session["csrf_token"] = csrf_token
    session[key] = secret
