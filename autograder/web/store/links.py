"""Personal links, and the sessions that they start. Only hashes are stored, so the gradebook signs nobody in."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from msgspec import Struct
from sqlalchemy import ColumnElement, select

from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Student
from autograder.gradebook.store.database import in_chunks
from autograder.gradebook.store.schema import links, sessions
from autograder.gradebook.times import now

MAX_NAME = 80


class UserRole(StrEnum):
    STUDENT = "student"
    MARKER = "marker"
    INSTRUCTOR = "instructor"


class Visitor(Struct, frozen=True):
    """Somebody who is signed in."""

    access: UserRole
    name: str
    student: str = ""  # the id, for a student


class SignInLink(Struct, frozen=True):
    id: int
    access: UserRole
    name: str
    student: str | None
    at: datetime


def link_students(book: Gradebook, students: Iterable[str], *, who: str) -> dict[str, str]:
    """A token for each, in place of any that they had."""
    tokens = {student: new_token() for student in students}
    with book.database.write() as connection:
        for chunk in in_chunks(tokens):
            connection.execute(links.update().where(links.c.student.in_(chunk)).values(revoked=True))
            connection.execute(links.insert(), [_row(tokens[s], UserRole.STUDENT, "", s, who) for s in chunk])
    return tokens


def link_staff(book: Gradebook, name: str, access: UserRole, *, who: str) -> str:
    """A token for a marker or an instructor, in place of any that this name had."""
    name, token = " ".join(name.split()), new_token()
    if not 0 < len(name) <= MAX_NAME:
        raise WrongCall(f"Give a name of at most {MAX_NAME} characters. Their marks are put down to it.")
    with book.database.write() as connection:
        connection.execute(links.update().where(links.c.name == name).values(revoked=True))
        connection.execute(links.insert(), _row(token, access, name, None, who))
    return token


def add_staff(book: Gradebook, name: str, access: UserRole, *, who: str) -> str:
    """A token for a new marker or instructor. Marks are put down to a name, so no two people can share one."""
    with book.database.write():
        for link in working_links(book):
            if link.student is None and link.name.casefold() == " ".join(name.split()).casefold():
                raise AutograderError(
                    f"{link.name} already has a link. For somebody else, use another name, such as with an initial. "
                    "If the link is lost, press “New link” beside the name."
                )
        return link_staff(book, name, access, who=who)


def revoke(book: Gradebook, link: int) -> None:
    with book.database.write() as connection:
        connection.execute(links.update().where(links.c.id == link).values(revoked=True))


def working_links(book: Gradebook) -> list[SignInLink]:
    query = select(*links.c["id", "role", "name", "student", "at"]).where(~links.c.revoked).order_by(links.c.id)
    with book.database.read() as connection:
        return [
            SignInLink(row.id, UserRole(row.role), row.name, row.student, row.at) for row in connection.execute(query)
        ]


def holder(book: Gradebook, token: str) -> Visitor | None:
    """The person whose working link has this token."""
    return _visitor(book, links.c.digest == token_digest(token))


def start_session(book: Gradebook, token: str) -> str:
    """A secret for a browser's cookie. It signs in the holder of this working link until `end_session`."""
    secret, link = new_token(), select(links.c.id).where(links.c.digest == token_digest(token)).scalar_subquery()
    with book.database.write() as connection:
        connection.execute(sessions.insert().values(digest=token_digest(secret), link=link, at=now()))
    return secret


def end_session(book: Gradebook, secret: str) -> None:
    with book.database.write() as connection:
        connection.execute(sessions.delete().where(sessions.c.digest == token_digest(secret)))


def session_holder(book: Gradebook, secret: str) -> Visitor | None:
    return _visitor(book, links.c.id.in_(select(sessions.c.link).where(sessions.c.digest == token_digest(secret))))


def _visitor(book: Gradebook, which: ColumnElement[bool]) -> Visitor | None:
    with book.database.read() as connection:
        row = connection.execute(select(*links.c["role", "name", "student"]).where(which, ~links.c.revoked)).first()
        if row is None:
            return None
        return as_visitor(book.students.get(row.student)) if row.student else Visitor(UserRole(row.role), row.name)


def vouched_for(book: Gradebook, login: str) -> Visitor | None:
    """The one enrolled student with this id, alias or email."""
    found = book.students.matches(login)
    return as_visitor(book.students.get(found[0])) if len(found) == 1 else None


def as_visitor(student: Student | None) -> Visitor | None:
    """None for a student who has left the class."""
    return Visitor(UserRole.STUDENT, student.name or student.id, student.id) if student and student.enrolled else None


def new_token() -> str:
    """In hexadecimal, since mail programs leave a final dash or underscore out of a link."""
    return secrets.token_hex(20)


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _row(token: str, access: UserRole, name: str, student: str | None, who: str) -> dict[str, object]:
    signed = {"who": who, "at": now(), "revoked": False}
    return {"digest": token_digest(token), "role": access, "name": name, "student": student, **signed}
