"""Making an LMS and this server known to each other: by one address, or by hand."""

from __future__ import annotations

import hashlib
import secrets
import threading
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct, convert
from pylti1p3.dynamic_registration import DynamicRegistration

from autograder.errors import AutograderError
from autograder.gradebook.times import now
from autograder.lms.lti.claims import SCOPES, SPEC
from autograder.lms.lti.records import LtiRecords, Platform
from autograder.lms.lti.transport import PlatformSession, reading, require_https

INVITATION_LASTS = timedelta(days=7)
HOSTED_CANVAS = Platform(
    issuer="https://canvas.instructure.com",
    client_id="",
    login_url="https://sso.canvaslms.com/api/lti/authorize_redirect",
    token_url="https://sso.canvaslms.com/login/oauth2/token",
    keys_url="https://sso.canvaslms.com/api/lti/security/jwks",
)
_DESCRIPTION = "Hand in your work, and see your score and feedback."
_registering = threading.Lock()  # so that two requests cannot both use one invitation


@dataclass(frozen=True)
class Tool:
    """This server, as the LMS sees it."""

    name: str
    url: str  # where people reach the web app

    def address(self, page: str) -> str:
        return f"{self.url.rstrip('/')}/lti/{page}"


class _Invitation(Struct):
    digest: bytes  # of the token, which is never stored
    until: datetime


class _Configuration(Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str | None = None


def invite(records: LtiRecords, tool: Tool) -> str:
    """The address for the LMS's administrator. It works once, and replaces any earlier one."""
    token = secrets.token_hex(20)
    records.put("invitation", _Invitation(_digest(token), now() + INVITATION_LASTS))
    return tool.address(f"register/{token}")


def register(records: LtiRecords, tool: Tool, invitation: str, configuration_url: str, token: str | None) -> None:
    """Register with the LMS whose administrator has opened an invitation. Nothing is requested without a valid one."""
    with _registering:
        known = records.get("invitation", _Invitation)
        if not (known and secrets.compare_digest(known.digest, _digest(invitation)) and now() < known.until):
            raise AutograderError("This address was used already, or has expired. Ask the instructor for a new one.")
        if not configuration_url:
            raise AutograderError("Enter this address in the LMS, where it asks for a tool's registration URL.")
        with reading("the registration"):
            platform: Any = _Registration(tool, configuration_url, token).register()
        with records.book.database.write():
            register_by_hand(records, platform)


def register_by_hand(records: LtiRecords, platform: Platform) -> None:
    """Store what the LMS's administrator has told us. An invitation that is still open ends."""
    if not (platform.issuer and platform.client_id):
        raise AutograderError("Enter both the issuer and the client id, as the LMS shows them.")
    for url in (platform.login_url, platform.token_url, platform.keys_url):
        require_https(url)
    records.keep_platform(platform)
    records.put("invitation", None)


def canvas_configuration(tool: Tool) -> dict[str, object]:
    """What Canvas reads to make a developer key."""
    choosing = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": tool.address("choose"), "text": tool.name}
    placements = [{"placement": place, **choosing} for place in ("assignment_selection", "link_selection")]
    return {
        "title": tool.name,
        "description": _DESCRIPTION,
        "oidc_initiation_url": tool.address("login"),
        "target_link_uri": tool.address("launch"),
        "public_jwk_url": tool.address("keys"),
        "scopes": SCOPES,
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "privacy_level": "public",
                "settings": {"text": tool.name, "placements": placements},
            }
        ],
    }


class _Registration(DynamicRegistration):
    def __init__(self, tool: Tool, configuration_url: str, token: str | None) -> None:
        self._tool, self._configuration_url, self._token = tool, configuration_url, token

    def get_request_session(self) -> PlatformSession:
        return PlatformSession()

    def get_openid_configuration_endpoint(self) -> str:
        return self._configuration_url

    def get_registration_token(self) -> Any:
        return self._token

    def get_openid_configuration(self) -> dict[str, Any]:
        """Only an issuer may describe itself, or any site could pose as it."""
        found: dict[str, Any] = super().get_openid_configuration()
        issuer = convert(found, _Configuration).issuer
        if not self._configuration_url.startswith(require_https(issuer).rstrip("/") + "/"):
            raise AutograderError(
                f"The LMS calls itself {issuer}, but its configuration is at another address. Register it by hand."
            )
        return found

    def lti_registration_data(self) -> dict[str, Any]:
        tool = self._tool
        choosing = {"type": "LtiDeepLinkingRequest", "target_link_uri": tool.address("choose"), "label": tool.name}
        return {
            "application_type": "web",
            "response_types": self.response_types,
            "grant_types": self.grant_types,
            "client_name": tool.name,
            "initiate_login_uri": tool.address("login"),
            "redirect_uris": [tool.address("launch")],
            "jwks_uri": tool.address("keys"),
            "token_endpoint_auth_method": "private_key_jwt",
            "scope": " ".join(SCOPES),
            SPEC + "lti-tool-configuration": {
                "domain": urlsplit(tool.url).netloc,
                "target_link_uri": tool.address("launch"),
                "description": _DESCRIPTION,
                "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
                "messages": [choosing],
            },
        }

    def complete_registration(
        self, openid_configuration: dict[str, Any], openid_registration: dict[str, Any]
    ) -> Platform:
        theirs = convert(openid_configuration, _Configuration)
        return Platform(
            theirs.issuer,
            str(openid_registration["client_id"]),
            theirs.authorization_endpoint,
            theirs.token_endpoint,
            theirs.jwks_uri,
            deployment=str(dict(openid_registration[SPEC + "lti-tool-configuration"]).get("deployment_id") or ""),
            audience=theirs.authorization_server or "",
        )


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
