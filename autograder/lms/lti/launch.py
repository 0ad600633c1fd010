"""A launch: the LMS sends a browser to us, we send it back with a nonce, and it returns with a signed message."""

from __future__ import annotations

import secrets
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import jwt
from itsdangerous import BadData, TimestampSigner
from msgspec import MsgspecError, Struct, convert, field
from pylti1p3.exception import LtiException
from pylti1p3.message_launch import MessageLaunch
from pylti1p3.registration import Registration

from autograder.errors import AutograderError
from autograder.lms.lti.claims import SPEC, CourseRole, course_role
from autograder.lms.lti.records import LmsCourse, LtiRecords, Platform
from autograder.lms.lti.registration import Tool
from autograder.lms.lti.transport import PlatformSession, reading, require_https

LOGIN_SECONDS = 10 * 60  # from the login to its launch
KEYS_SECONDS = 10 * 60  # after which the LMS's keys are read again, so that one that it withdrew stops working
AGAIN = "Go back to the LMS, reload the page and open the activity again."


class LaunchRefused(AutograderError):
    """Nobody is signed in by this launch. Anybody may read the message."""


class _Context(Struct):
    id: str | int
    title: str | None = None


class _GradeService(Struct):
    lineitems: str | None = None
    lineitem: str | None = None


class _MemberService(Struct):
    context_memberships_url: str | None = None


class _Product(Struct):
    product_family_code: str | None = None


class _Claims(Struct):
    iss: str
    aud: str | list[str]
    sub: str
    nonce: str
    kind: str = field(name=SPEC + "lti/claim/message_type")
    deployment: str = field(name=SPEC + "lti/claim/deployment_id")
    roles: list[str] = field(name=SPEC + "lti/claim/roles")
    context: _Context = field(name=SPEC + "lti/claim/context")
    azp: str | None = None
    name: str | None = None
    email: str | None = None
    custom: Any = field(name=SPEC + "lti/claim/custom", default=None)
    grades: _GradeService = field(name=SPEC + "lti-ags/claim/endpoint", default_factory=_GradeService)
    members: _MemberService = field(name=SPEC + "lti-nrps/claim/namesroleservice", default_factory=_MemberService)
    product: _Product = field(name=SPEC + "lti/claim/tool_platform", default_factory=_Product)
    deep_linking: dict[str, Any] | None = field(name=SPEC + "lti-dl/claim/deep_linking_settings", default=None)


@dataclass(frozen=True)
class Launch:
    """What a message says, once its signature and nonce have been checked. Its course may not be ours."""

    platform: Platform
    course: LmsCourse
    user: str
    name: str
    email: str
    role: CourseRole | None
    assignment: str  # as it was called when the activity was made; empty for a link to the whole course
    column_url: str  # of the activity's grades
    deep_linking: dict[str, Any] | None  # its settings, if an instructor is choosing an assignment
    is_from_moodle: bool

    @property
    def account(self) -> str:
        return self.platform.account(self.user)


class LaunchChecker:
    """Starts logins and checks their launches. Any thread may use it.

    A login stores nothing, since anybody can start one: its state is signed, and serves as its nonce too. The key and
    the spent nonces are both in memory only, so a restart cannot let a launch be used a second time.
    """

    def __init__(self, records: LtiRecords, tool: Tool) -> None:
        self._records, self._tool = records, tool
        self._signer = TimestampSigner(secrets.token_bytes(32))
        self._spent: dict[str, float] = {}
        self._keys: tuple[str, float, Any] = ("", 0, None)  # their address, when they were read, and the key set
        self._lock = threading.Lock()

    def start(self, login: Mapping[str, str]) -> tuple[str, str]:
        """The state of a new login, and the address at the LMS to which the browser goes next."""
        platform = self._platform()
        if (login.get("iss"), login.get("client_id") or platform.client_id) != (platform.issuer, platform.client_id):
            raise LaunchRefused("This link comes from another LMS or tool than the one that is registered here.")
        if not login.get("login_hint"):
            raise LaunchRefused(f"The LMS did not say who you are. {AGAIN}")
        state = self._signer.sign(secrets.token_hex(16)).decode()
        query = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
        query |= {"client_id": platform.client_id, "redirect_uri": self._tool.address("launch")}
        query |= {"state": state, "nonce": state}
        query |= {hint: login[hint] for hint in ("login_hint", "lti_message_hint") if hint in login}
        return state, platform.login_url + ("&" if "?" in platform.login_url else "?") + urlencode(query)

    def check(self, token: str, state: str) -> Launch:
        """Raise `LaunchRefused` unless the token is the registered LMS's fresh and first answer to this state."""
        platform = self._platform()
        try:
            self._signer.unsign(state.encode(errors="replace"), max_age=LOGIN_SECONDS)
        except BadData as error:
            raise LaunchRefused(f"This sign-in has expired, or did not start here. {AGAIN}") from error
        claims = self._verified(platform, token)
        audience = [claims.aud] if isinstance(claims.aud, str) else claims.aud
        is_for_us = platform.client_id in audience and {claims.azp} - {None} <= {platform.client_id}
        if claims.iss != platform.issuer or not is_for_us or (len(set(audience)) > 1 and not claims.azp):
            raise LaunchRefused("The LMS's message is from another issuer, or for another tool.")
        if claims.nonce != state or not self._spend(state):
            raise LaunchRefused(f"This sign-in was used already. {AGAIN}")
        if platform.deployment not in ("", claims.deployment):
            raise LaunchRefused("This link belongs to another deployment of the tool than the one that is registered.")
        return _launch(platform, claims)

    def _platform(self) -> Platform:
        if platform := self._records.platform():
            return platform
        raise LaunchRefused("No LMS is registered here yet. The instructor does that under “LMS”.")

    def _verified(self, platform: Platform, token: str) -> _Claims:
        try:
            keys = self._key_set(platform, jwt.get_unverified_header(token).get("kid"))
            return convert(_SignedMessage(token, keys).verified(), _Claims)
        except (LtiException, MsgspecError, jwt.PyJWTError, AttributeError, TypeError, ValueError) as error:
            raise LaunchRefused(f"The LMS's message is not valid ({str(error)[:200]}). {AGAIN}") from error

    def _key_set(self, platform: Platform, key: object) -> Any:
        url, read_at, keys = self._keys
        is_fresh = url == platform.keys_url and time.monotonic() < read_at + KEYS_SECONDS
        if not (is_fresh and any(each.get("kid") == key for each in keys["keys"])):
            with reading("its keys"), PlatformSession() as session:
                keys = {"keys": convert(session.get(platform.keys_url).json()["keys"], list[dict[str, Any]])}
            self._keys = platform.keys_url, time.monotonic(), keys
        return keys

    def _spend(self, nonce: str) -> bool:
        """True only the first time. A nonce is remembered for longer than its state is accepted."""
        with self._lock:
            self._spent = {each: at for each, at in self._spent.items() if time.time() < at + 2 * LOGIN_SECONDS}
            if nonce in self._spent:
                return False
            self._spent[nonce] = time.time()
            return True


class _SignedMessage(MessageLaunch):  # type: ignore[type-arg]
    """The library's checks of a message's signature, expiry and form. It keeps no session and no cookie for us."""

    def __init__(self, token: str, keys: Any) -> None:
        unused: Any = object()
        super().__init__(unused, unused, session_service=unused, cookie_service=unused, requests_session=unused)
        self._token, self._registration = token, Registration().set_key_set(keys)
        self.set_auto_validation(False)
        # The LMS's clock may be a little ahead, and the age of the state already bounds that of the message.
        self.set_jwt_verify_options({"verify_aud": False, "verify_iat": False, "verify_nbf": False, "require": ["exp"]})

    def _get_request_param(self, key: str) -> str:
        return self._token

    def verified(self) -> Any:
        return self.validate_jwt_format().validate_jwt_signature().validate_message().get_launch_data()


def _launch(platform: Platform, claims: _Claims) -> Launch:
    if claims.kind not in ("LtiResourceLinkRequest", "LtiDeepLinkingRequest"):
        raise LaunchRefused("The LMS has sent a kind of message that is not supported here.")
    deep_linking = claims.deep_linking if claims.kind == "LtiDeepLinkingRequest" else None
    if deep_linking:
        require_https(str(deep_linking.get("deep_link_return_url")))
    course = LmsCourse(
        claims.deployment,
        str(claims.context.id),
        claims.context.title or "",
        claims.members.context_memberships_url or "",
        claims.grades.lineitems or "",
    )
    assignment = str(claims.custom.get("assignment", "")) if isinstance(claims.custom, dict) else ""
    person = claims.sub, claims.name or "", claims.email or "", course_role(claims.roles)
    is_from_moodle = claims.product.product_family_code == "moodle"
    return Launch(platform, course, *person, assignment, claims.grades.lineitem or "", deep_linking, is_from_moodle)
