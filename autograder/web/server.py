"""Serving the app."""

from __future__ import annotations

import logging
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from waitress.server import create_server

from autograder.errors import AutograderError
from autograder.gradebook.model import current_user
from autograder.student.replies import SIGN_IN
from autograder.web.access import is_instructor
from autograder.web.app import create_app
from autograder.web.body_limit import channel_allowing
from autograder.web.services.site import Site
from autograder.web.settings import MAX_CLASS_ZIP, MAX_FORM, ServerSettings
from autograder.web.store.links import Access, link_staff


def serve(
    *,
    course: str | Path = ".",
    host: str = "127.0.0.1",
    port: int = 8000,
    who: str = "",
    ready: Callable[[str], object] = print,
    **options: Any,
) -> None:
    """Serve until interrupted. `ready` is given the instructor's link, and `options` are the fields of `Settings`."""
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
        server.channel_class = channel_allowing(MAX_CLASS_ZIP + MAX_FORM, partial(is_instructor, app))
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        address = settings.url.rstrip("/") or f"http://{shown}:{listener.getsockname()[1]}"
        ready(address + SIGN_IN + link_staff(site.book, who, Access.INSTRUCTOR, who=who))
        server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise AutograderError(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from error
