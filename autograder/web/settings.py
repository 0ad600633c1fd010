"""How the server is set up."""

from __future__ import annotations

from dataclasses import dataclass
from urllib.parse import urlsplit

from autograder.errors import WrongCall
from autograder.intake.files.limits import MB

MAX_CLASS_ZIP = 500 * MB
MAX_FORM = 1 * MB


@dataclass(frozen=True)
class ServerSettings:
    url: str = ""  # where people reach it, behind a proxy
    user_header: str = ""  # in which the proxy names a student
    proxy: str = "127.0.0.1"  # the one address that is believed about that
    max_upload_mb: int = 25
    jobs: int | None = None
    sandbox: bool = True
    allow_unsealed: bool = False

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if self.url and (parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment):
            raise WrongCall(f"{self.url!r} is not the address of a site. Write it like https://example.edu/ml.")

    @property
    def is_secure(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @property
    def prefix(self) -> str:
        return urlsplit(self.url).path.rstrip("/")

    @property
    def max_upload(self) -> int:
        return self.max_upload_mb * MB
