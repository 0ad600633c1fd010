"""Serving the app."""

from __future__ import annotations

import copy
import logging
import socket
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.model import current_user
from autograder.student.replies import SIGN_IN
from autograder.web.access import is_instructor
from autograder.web.app import create_app
from autograder.web.services.site import Site
from autograder.web.settings import MAX_CLASS_ZIP, MAX_FORM, HubService, ServerSettings
from autograder.web.store.links import UserRole, link_staff


def serve(
    *,
    course: str | Path = ".",
    host: str = "127.0.0.1",
    port: int = 8000,
    who: str = "",
    jupyterhub: bool = False,
    hub_groups: Mapping[str, str] | None = None,
    ready: Callable[[str], object] = print,
    **options: Any,
) -> None:
    """Serve until interrupted. `ready` is given the instructor's link. `options` are those of `ServerSettings`.

    With `jupyterhub`, it listens where the Hub says, and `hub_groups` may name the Hub's group for each role. `ready`
    is then given only the address, since it goes to the Hub's log.
    """
    if jupyterhub:
        hub = HubService.from_environment(hub_groups or {})
        options |= {"hub": hub, "url": options.get("url") or hub.public_url}
        wanted = urlsplit(hub.listen_at)
        host, port = wanted.hostname or host, wanted.port or port
    elif hub_groups:
        raise WrongCall("--hub-group needs --jupyterhub.")
    settings, who = ServerSettings(**options), who or current_user()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is normal at a deadline
    with _listen(host, port) as listener, Site(course, settings) as site:
        app = create_app(site)
        server = create_server(
            app,
            sockets=[listener],
            threads=8,
            connection_limit=600,
            channel_timeout=60,
            asyncore_use_poll=True,
            max_request_body_size=settings.max_upload + 2 * MAX_FORM,  # the app words a near miss better
            url_scheme="https" if settings.is_secure else "http",
            url_prefix=settings.prefix,
            ident="autograder",
        )
        server.channel_class = _channel_allowing(MAX_CLASS_ZIP + MAX_FORM, partial(is_instructor, app))
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        address = settings.url.rstrip("/") or f"http://{shown}:{listener.getsockname()[1]}{settings.prefix}"
        ready(address if jupyterhub else address + SIGN_IN + link_staff(site.book, who, UserRole.INSTRUCTOR, who=who))
        server.run()


def _channel_allowing(large: int, is_trusted: Callable[[str], bool]) -> type[HTTPChannel]:
    """A request whose cookies `is_trusted` accepts may have `large` bytes, in place of the server's own limit.

    Waitress stores a request's body before the app sees it, so the limit has to be chosen from the headers.
    """

    class Parser(HTTPRequestParser):
        adj: Adjustments

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            may_exceed = self.chunked or self.content_length >= self.adj.max_request_body_size
            if may_exceed and is_trusted(self.headers.get("COOKIE", "")):
                self.adj = copy.copy(self.adj)
                self.adj.max_request_body_size = large

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise AutograderError(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from error
