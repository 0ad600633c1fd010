"""Waitress stores a request's body before the app sees it, so the limit on its size is chosen from the headers."""

from __future__ import annotations

import copy
from collections.abc import Callable

from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser


def channel_allowing(large: int, is_trusted: Callable[[str], bool]) -> type[HTTPChannel]:
    """A request whose cookies `is_trusted` accepts may have `large` bytes, in place of the server's own limit."""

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
