"""The tables. Students' ids are text; a new table that refers to one uses `student_column`, so that merges reach it."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0002"  # the last of migrations/versions, named here so that a current file needs no Alembic

metadata = MetaData()


class Moment(TypeDecorator[datetime]):
    """A time with a zone, stored as UTC text that sorts in order."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> str | None:
        if value is None:
            return None
        if value.tzinfo is None:
            raise ValueError(f"{value} has no time zone")
        return value.astimezone(UTC).isoformat(timespec="microseconds")

    def process_result_value(self, value: str | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromisoformat(value)


def student_column(**options: Any) -> Column[str]:
    return Column("student", Text, ForeignKey("students.id"), **{"nullable": False, **options})


def without_case(column: Column[str]) -> ColumnElement[str]:
    """The column, compared without regard to the case of ASCII letters."""
    return column.collate("NOCASE")


def _signature() -> list[Column[Any]]:
    return [
        Column("who", Text, nullable=False),
        Column("at", Moment, nullable=False),
        Column("why", Text, nullable=False),
    ]


students = Table(
    "students",
    metadata,
    Column("id", Text, primary_key=True),
    Column("first_name", Text, nullable=False),
    Column("last_name", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("enrolled", Boolean, nullable=False),
    Column("on_roster", Boolean, nullable=False),
)

aliases = Table(
    "aliases",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    student_column(index=True),
)

Index("ix_students_id", without_case(students.c.id))
Index("ix_students_email", without_case(students.c.email))
Index("ix_aliases_value", without_case(aliases.c.value))

documents = Table(
    "documents",
    metadata,
    Column("key", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

submissions = Table(
    "submissions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("problem", Text, nullable=False),
    Column("files", LargeBinary, nullable=False),  # MessagePack: path to bytes
)

outlines = Table(
    "outlines",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("tests", Text, nullable=False),  # the fingerprint, with the options that change scores
    Column("outline", LargeBinary, nullable=False),
)

results = Table(
    "results",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("outline", Integer, ForeignKey("outlines.id"), nullable=False),
    Column("digest", Text, nullable=False),  # of the submission
    Column("reusable", Boolean, nullable=False),
    Column("scores", LargeBinary, nullable=False),
    Index("ix_results_outline", "outline", "digest"),
)

# Apart from `results`, so that computing grades never reads past them.
details = Table(
    "details",
    metadata,
    Column("result", Integer, ForeignKey("results.id"), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("tests", Text, nullable=False),
    Column("outline", Integer, ForeignKey("outlines.id")),  # null until the reference has run
    Column("finished", Boolean, nullable=False),
    Column("undone", Boolean, nullable=False),
    *_signature(),
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    student_column(),
    Column("digest", Text, ForeignKey("submissions.digest"), nullable=False),
    Column("submitted_at", Moment),
    Column("received_at", Moment, nullable=False),
    Column("late", Boolean),
    Column("group", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("run", Integer, ForeignKey("runs.id")),  # undoing that run sets the attempt aside
    Column("replaces", Integer, ForeignKey("attempts.id")),
    Column("withdrawn", Boolean, nullable=False),
    Index("ix_attempts_student", "student", "assignment"),
    Index("ix_attempts_assignment", "assignment", "student"),
)

# An attempt's result is its last one from a run that has not been undone.
gradings = Table(
    "gradings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("attempt", Integer, ForeignKey("attempts.id"), nullable=False, index=True),
    Column("run", Integer, ForeignKey("runs.id"), nullable=False),
    Column("result", Integer, ForeignKey("results.id"), nullable=False),
)

# Only ever added to. The last row for an assignment, student, kind and question is the one in force.
changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    student_column(nullable=True),  # null for the whole class
    Column("kind", Text, nullable=False),
    Column("question", Text, nullable=False),  # empty for the whole assignment
    Column("value", LargeBinary),  # JSON; null withdraws the row before
    *_signature(),
    Index("ix_changes_student", "student", "assignment"),
    Index("ix_changes_assignment", "assignment", "student"),
    Index("ix_changes_kind", "kind", "assignment"),
)

# Each plan that was applied, with what is needed to take it back.
plans = Table(
    "plans",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),  # empty for the whole course
    Column("kind", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("run", Integer, ForeignKey("runs.id")),  # of the grader, where the plan had one
    Column("undone", Boolean, nullable=False),
    Column("footprint", LargeBinary, nullable=False),
    *_signature(),
)

cross_checks = Table(
    "cross_checks",
    metadata,
    Column("result", Integer, ForeignKey("results.id"), primary_key=True),
    Column("statuses", LargeBinary, nullable=False),  # JSON: each check's status when run beside the code
)

# The rest is the web app's.

links = Table(
    "links",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),  # of the token, which is never stored
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),  # of a marker or instructor
    student_column(nullable=True, index=True),
    Column("revoked", Boolean, nullable=False),
    Column("who", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

# Only ever added to. An assignment's last row is in force.
stages = Table(
    "stages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("who", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

uploads = Table(
    "uploads",
    metadata,
    Column("attempt", Integer, ForeignKey("attempts.id"), primary_key=True),
    Column("preview", LargeBinary),  # what the visible checks said; null until they have run
)

claims = Table(
    "claims",
    metadata,
    Column("assignment", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    student_column(primary_key=True),
    Column("marker", Text, nullable=False),
    Column("until", Moment, nullable=False),
)

regrades = Table(
    "regrades",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False, index=True),
    student_column(),
    Column("question", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("asked_at", Moment, nullable=False),
    Column("reply", Text, nullable=False),
    Column("who", Text, nullable=False),
    Column("answered_at", Moment),
    # What the reply changed, as exact fractions.
    *(Column(name, Text) for name in ("points_before", "points_after", "total_before", "total_after")),
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),  # of the cookie's token, which is never stored
    Column("link", Integer, ForeignKey("links.id"), nullable=False),
    Column("at", Moment, nullable=False),
)

# Sessions that began with a launch from an LMS.
lti_sessions = Table(
    "lti_sessions",
    metadata,
    Column("digest", Text, primary_key=True),  # of the cookie's token, which is never stored
    Column("account", Text, nullable=False),  # in the LMS; a student has it as an alias
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

# The number by which markers know an answer. It never changes once given.
answer_numbers = Table(
    "answer_numbers",
    metadata,
    Column("assignment", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    student_column(primary_key=True),
    Column("number", Integer, nullable=False),
)
