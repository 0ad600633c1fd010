"""Signing students in by a header that a web server in front of the app sets."""

from __future__ import annotations

from flask import request

from autograder.web.identity.provider import IdentityProvider
from autograder.web.store.links import Visitor, vouched_for


class ProxyHeader(IdentityProvider):
    can_sign_out = False

    def identify_browser(self) -> Visitor | None:
        settings = self.site.settings
        if request.remote_addr != settings.proxy:
            return None
        login = request.headers.get(settings.user_header, "").encode("latin-1").decode(errors="replace")
        return vouched_for(self.site.book, login) if login else None
