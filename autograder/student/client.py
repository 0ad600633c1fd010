"""The web app's API, as `fetch` and `submit` call it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from typing import Self, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, Request, build_opener

import msgspec

from autograder.course.model import Files
from autograder.errors import AutograderError
from autograder.student.replies import SIGN_IN, Handout, Offer, Preview, Receipt

T = TypeVar("T")


class SignInFailed(AutograderError):
    """The token is mistyped or revoked, or is not that of a student of this course."""


class CostNotAccepted(AutograderError):
    """Handing in now would replace an attempt that costs less. Nothing was stored."""


class _NoRedirects(HTTPRedirectHandler):
    """A token goes to its server's address, and nowhere else."""

    def redirect_request(self, *_: object) -> None:
        return None


class Server:
    """One course's web app, as one student reaches it."""

    def __init__(self, address: str, token: str) -> None:
        self.address, self._token = address.rstrip("/"), token
        self._opener = build_opener(_NoRedirects)

    @classmethod
    def from_link(cls, link: str) -> Self:
        address, _, token = link.strip().partition(SIGN_IN)
        if not (address.startswith(("http://", "https://")) and token.isalnum() and token.isascii()):
            raise SignInFailed(f"That is not a personal link. It looks like https://example.edu{SIGN_IN}1a2b3c...")
        return cls(address, token)

    def offer(self) -> Offer:
        return self._call("assignments", Offer)

    def handout(self, name: str) -> Handout:
        with self._reporting_faults():
            return msgspec.msgpack.decode(self._send(f"assignments/{quote(name, safe='')}/handout"), type=Handout)

    def hand_in(self, name: str, files: Files, *, accept_cost: bool = False) -> Receipt:
        path = f"assignments/{quote(name, safe='')}/attempts" + "?accept_cost=1" * accept_cost
        return self._call(path, Receipt, msgspec.msgpack.encode(files))

    def preview(self, name: str, receipt: Receipt, patience: float) -> Preview | None:
        """Asks often at first, and then ever more rarely."""
        started, found = time.monotonic(), receipt.preview
        path = f"assignments/{quote(name, safe='')}/attempts/{receipt.id}/checks"
        while found is None and (waited := time.monotonic() - started) < patience:
            time.sleep(min(max(waited / 5, 0.03), 3))
            found = self._call(path, Preview | None)  # type: ignore[arg-type]
        return found

    def _call(self, path: str, kind: type[T], body: bytes | None = None) -> T:
        with self._reporting_faults(" Sending the same files twice uses only one attempt." * bool(body)):
            return msgspec.json.decode(self._send(path, body), type=kind)

    def _send(self, path: str, body: bytes | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/msgpack"}
        with self._opener.open(Request(f"{self.address}/api/{path}", body, headers), timeout=120) as response:
            reply: bytes = response.read()
        return reply

    @contextmanager
    def _reporting_faults(self, reassurance: str = "") -> Iterator[None]:
        try:
            yield
        except HTTPError as error:
            with error:
                is_ours = error.headers.get_content_type() == "text/plain"
                message = error.read(2000).decode(errors="replace") if is_ours else ""
            fault = {401: SignInFailed, 403: SignInFailed, 428: CostNotAccepted}.get(error.code, AutograderError)
            raise fault(message or f"{self.address} answered {error.code} {error.reason}. Try the browser.") from None
        except (OSError, HTTPException, ValueError) as error:
            raise AutograderError(
                f"There was no proper answer from {self.address} ({error}). Check your connection and try again."
                + reassurance
            ) from error
