"""How the server is set up."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from autograder.errors import WrongCall
from autograder.intake.files.limits import MB

MAX_CLASS_ZIP = 500 * MB
MAX_FORM = 1 * MB


@dataclass(frozen=True)
class HubService:
    """This server as a service of JupyterHub."""

    name: str
    prefix: str  # the path under which the Hub's proxy sends requests here
    groups: Mapping[str, str]  # the Hub's group for each role
    listen_at: str = ""  # the address to which the proxy sends them
    public_url: str = ""

    @classmethod
    def from_environment(cls, groups: Mapping[str, str]) -> Self:
        """From the variables that the Hub gives a service. A role that `groups` lacks has one named `SERVICE-ROLEs`."""
        needed = [f"JUPYTERHUB_{name}" for name in ("SERVICE_NAME", "SERVICE_PREFIX", "API_TOKEN", "CLIENT_ID")]
        if missing := [name for name in needed if not os.environ.get(name)]:
            raise WrongCall(
                f"--jupyterhub is for a server that JupyterHub starts as a service, but ${missing[0]} is not set. "
                "Put the command, with a `url`, under `services` in jupyterhub_config.py."
            )
        name, prefix = (os.environ[each] for each in needed[:2])
        defaults = {role: f"{name}-{role}s" for role in ("student", "marker", "instructor")}
        if unknown := sorted(set(groups) - set(defaults)):
            raise WrongCall(f"There is no role {unknown[0]!r}. The roles are: {', '.join(defaults)}.")
        addresses = (os.environ.get(f"JUPYTERHUB_{each}_URL", "") for each in ("SERVICE", "PUBLIC"))
        return cls(name, prefix.rstrip("/"), defaults | dict(groups), *addresses)


@dataclass(frozen=True)
class ServerSettings:
    url: str = ""  # where people reach it, behind a proxy
    user_header: str = ""  # in which the proxy names a student
    proxy: str = "127.0.0.1"  # the one address that is believed about that
    hub: HubService | None = None
    max_upload_mb: int = 25
    jobs: int | None = None
    sandbox: bool = True
    allow_unsealed: bool = False
    lti: bool = False  # an LMS may sign people in and take the grades

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if self.url and (parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment):
            raise WrongCall(f"{self.url!r} is not the address of a site. Write it like https://example.edu/ml.")
        if self.hub and self.user_header:
            raise WrongCall("--user-header cannot go with --jupyterhub, since the Hub's users could send that header.")
        if self.lti and not self.url:
            raise WrongCall("--lti needs --url: the https:// address at which the LMS and the students reach the app.")

    @property
    def is_secure(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @property
    def prefix(self) -> str:
        return self.hub.prefix if self.hub else urlsplit(self.url).path.rstrip("/")

    @property
    def max_upload(self) -> int:
        return self.max_upload_mb * MB
