"""Requests to the LMS: only over HTTPS, never through a redirect, and with a limit on the whole time."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests
from pylti1p3.exception import LtiException

from autograder.errors import AutograderError

TIMEOUT_SECONDS = 20.0
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class PlatformError(AutograderError):
    """The LMS did not answer, or its answer was a refusal or made no sense."""

    def __init__(self, cause: str, status: int = 0) -> None:
        super().__init__(cause)
        self.status = status

    @property
    def is_about_one_request(self) -> bool:
        """Whether the LMS is working, and may well take the next request."""
        return 400 <= self.status < 500 and self.status not in (401, 408, 429)


def require_https(url: str) -> str:
    """Plain HTTP is accepted only on this machine, for trying things out."""
    try:
        parts = urlsplit(url)
        if parts.hostname and (parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)):
            return url
    except ValueError:
        pass
    raise AutograderError(f"{url[:200]!r} is not an https:// address, and LTI needs one.")


class PlatformSession(requests.Session):
    """Raises `PlatformError` for anything but success."""

    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        host, send, answer = urlsplit(require_https(url)).netloc, super().request, Future[requests.Response]()
        options |= {"timeout": TIMEOUT_SECONDS, "allow_redirects": False}

        def ask() -> None:
            try:
                answer.set_result(send(method, url, **options))
            except Exception as error:
                answer.set_exception(error)

        # The library's own limit is on each read, so an answer that trickles in would never end.
        threading.Thread(target=ask, daemon=True).start()
        try:
            response = answer.result(TIMEOUT_SECONDS)
        except (TimeoutError, requests.Timeout) as error:
            raise PlatformError(f"The LMS at {host} did not answer in time.") from error
        except requests.exceptions.SSLError as error:
            raise PlatformError(f"The LMS at {host} has a certificate that this server does not trust.") from error
        except requests.RequestException as error:
            raise PlatformError(f"The LMS at {host} cannot be reached.") from error
        if response.status_code >= 300:
            is_page = "html" in response.headers.get("Content-Type", "")
            reason = (response.reason or "").partition("{")[0]  # Moodle repeats the request in it
            said = " ".join(f"{reason[:200]} {'' if is_page else response.text[:200].strip('[]')}".split())
            raise PlatformError(f"The LMS at {host} answered {response.status_code}: {said}", response.status_code)
        return response


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turn the many ways in which the library trips over a wrong answer into one error."""
    try:
        yield
    except (LtiException, msgspec.MsgspecError, AssertionError, LookupError, TypeError, ValueError) as error:
        raise PlatformError(f"The LMS's answer about {what} cannot be read: {str(error)[:200]}") from error
