"""What the gradebook keeps about LTI: the LMS that registered us, its course, and our own key."""

from __future__ import annotations

import hashlib
from functools import cache
from typing import Any, TypeVar

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from msgspec import Struct, msgpack
from pylti1p3.dynamic_registration import generate_key_pair
from pylti1p3.registration import Registration

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook

T = TypeVar("T")


class Platform(Struct, frozen=True):
    """An LMS, and our registration with it."""

    issuer: str
    client_id: str
    login_url: str
    token_url: str
    keys_url: str
    deployment: str = ""  # empty if the LMS tells it only in a launch
    audience: str = ""  # of our requests for a token, if it is not `token_url`

    def account(self, user: str) -> str:
        """What we call one of this LMS's users. It includes the issuer, since every Moodle has a user 5."""
        return hashlib.sha256(ascii((self.issuer, user)).encode()).hexdigest()[:16]


class LmsCourse(Struct, frozen=True):
    """A course in the LMS, with the addresses of its class list and its gradebook."""

    deployment: str
    id: str
    title: str = ""
    members_url: str = ""
    columns_url: str = ""

    def is_same(self, other: LmsCourse) -> bool:
        return (self.deployment, self.id) == (other.deployment, other.id)


class LtiRecords:
    """Reads and writes those records, which are documents in the gradebook."""

    def __init__(self, book: Gradebook) -> None:
        self.book = book

    def platform(self) -> Platform | None:
        return self.get("platform", Platform)

    def keep_platform(self, platform: Platform) -> None:
        """It replaces the one before. The course stays connected only if this is the same registration."""
        with self.book.database.write():
            old = self.platform()
            if old and (old.issuer, old.client_id) != (platform.issuer, platform.client_id):
                self.keep_course(None)
            self.put("platform", platform)

    def course(self) -> LmsCourse | None:
        """The one course whose launches are accepted."""
        return self.get("course", LmsCourse)

    def keep_course(self, course: LmsCourse | None) -> None:
        with self.book.database.write():
            if course is None:
                self.put("assistants", None)
            self.put("course", course)

    def connection(self) -> tuple[Platform, LmsCourse]:
        with self.book.database.read():
            platform, course = self.platform(), self.course()
        if not (platform and course):
            raise AutograderError("No course of an LMS is connected.")
        return platform, course

    def activities(self) -> dict[str, str]:
        """By the address of a grade column, the assignment that its activity opened when it was last launched."""
        return self.get("activities", dict[str, str]) or {}

    def keep_activity(self, column_url: str, assignment: str) -> None:
        if self.activities().get(column_url) != assignment:
            with self.book.database.write():
                self.put("activities", self.activities() | {column_url: assignment})

    def assistants(self) -> set[str]:
        """The accounts of those whom the class list calls learners, but whose last launch showed that they teach."""
        return self.get("assistants", set[str]) or set()

    def keep_assistant(self, account: str, *, teaches: bool) -> None:
        if (account in self.assistants()) != teaches:
            with self.book.database.write():
                self.put("assistants", self.assistants() - {account} | ({account} if teaches else set()))

    def keys(self) -> tuple[str, str]:
        """Our private and public key, which are made at first use."""
        if found := self.get("keys", tuple[str, str]):
            return found
        made: tuple[str, str] = generate_key_pair(2048)
        with self.book.database.write():
            self.put("keys", kept := self.get("keys", tuple[str, str]) or made)
        return kept

    def public_keys(self) -> dict[str, object]:
        """The key set with which the LMS checks our signatures."""
        return {"keys": [Registration.get_jwk(self.keys()[1])]}

    def registration(self, platform: Platform) -> Registration:
        """The platform and our keys, as the library takes them."""
        private, public = self.keys()
        registration = Registration().set_issuer(platform.issuer).set_client_id(platform.client_id)
        registration.set_auth_token_url(platform.token_url).set_auth_audience(platform.audience)
        return registration.set_tool_private_key(_loaded(private)).set_tool_public_key(public)

    def get(self, key: str, kind: type[T]) -> T | None:
        data = self.book.documents.get(f"lti/{key}")
        found: T | None = msgpack.decode(data, type=kind | None) if data else None
        return found

    def put(self, key: str, value: object) -> None:
        self.book.documents.put(f"lti/{key}", msgpack.encode(value))


@cache
def _loaded(private_key: str) -> Any:
    """Reading a key checks it, which takes far longer than signing with it."""
    return load_pem_private_key(private_key.encode(), None)
