"""The sessions that launches from an LMS start. Only hashes are stored, so the gradebook signs nobody in."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import select

from autograder.gradebook.book import Gradebook
from autograder.gradebook.store.schema import aliases, lti_sessions
from autograder.gradebook.times import now
from autograder.lms.lti.roster import LTI
from autograder.web.store.links import UserRole, Visitor, as_visitor, new_token, token_digest

LASTS = timedelta(hours=12)


def student_with(book: Gradebook, account: str) -> Visitor | None:
    """The enrolled student whose account in the LMS this is."""
    with book.database.read() as connection:
        student = connection.scalar(select(aliases.c.student).filter_by(kind=LTI, value=account))
        return as_visitor(book.students.get(student)) if student else None


def start(book: Gradebook, account: str, person: Visitor) -> str:
    """A secret for a browser's cookie."""
    secret = new_token()
    row = {"digest": token_digest(secret), "account": account, "role": person.access, "name": person.name, "at": now()}
    with book.database.write() as connection:
        connection.execute(lti_sessions.delete().where(lti_sessions.c.at < now() - LASTS))
        connection.execute(lti_sessions.insert(), row)
    return secret


def holder(book: Gradebook, secret: str) -> Visitor | None:
    query = select(lti_sessions).filter_by(digest=token_digest(secret)).where(lti_sessions.c.at > now() - LASTS)
    with book.database.read() as connection:
        if (row := connection.execute(query).first()) is None:
            return None
        return (
            student_with(book, row.account) if row.role == UserRole.STUDENT else Visitor(UserRole(row.role), row.name)
        )


def end(book: Gradebook, secret: str) -> None:
    with book.database.write() as connection:
        connection.execute(lti_sessions.delete().filter_by(digest=token_digest(secret)))


def end_all(book: Gradebook) -> None:
    with book.database.write() as connection:
        connection.execute(lti_sessions.delete())


def end_for_former_staff(book: Gradebook, roles: Mapping[str, UserRole | None]) -> None:
    """Sign out the markers and instructors whose role, by account, is no longer the one that they signed in with."""
    with book.database.write() as connection:
        for row in connection.execute(select(lti_sessions).where(lti_sessions.c.role != UserRole.STUDENT)).all():
            if roles.get(row.account) != row.role:
                connection.execute(lti_sessions.delete().filter_by(digest=row.digest))
