"""The first layout."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, ForeignKey, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _refers(name: str, kind: Any, target: str, nullable: bool = False, **options: Any) -> Column[Any]:
    return Column(name, kind, ForeignKey(target), nullable=nullable, **options)


def upgrade() -> None:
    op.create_table(
        "students",
        Column("id", Text, primary_key=True),
        *_required(Text, "first_name", "last_name", "email"),
        *_required(Boolean, "enrolled", "on_roster"),
    )
    op.create_table(
        "aliases",
        Column("kind", Text, primary_key=True),
        Column("value", Text, primary_key=True),
        _refers("student", Text, "students.id", index=True),
    )
    op.create_table("documents", Column("key", Text, primary_key=True), *_required(LargeBinary, "content"))
    op.create_table(
        "submissions",
        Column("digest", Text, primary_key=True),
        *_required(Integer, "size"),
        *_required(Text, "problem"),
        *_required(LargeBinary, "files"),
    )
    op.create_table("outlines", _id(), *_required(Text, "assignment", "tests"), *_required(LargeBinary, "outline"))
    op.create_table(
        "results",
        _id(),
        _refers("outline", Integer, "outlines.id"),
        *_required(Text, "digest"),
        *_required(Boolean, "reusable"),
        *_required(LargeBinary, "scores"),
    )
    op.create_index("ix_results_outline", "results", ["outline", "digest"])
    op.create_table(
        "details", _refers("result", Integer, "results.id", primary_key=True), *_required(LargeBinary, "content")
    )
    op.create_table(
        "runs",
        _id(),
        *_required(Text, "assignment", "tests"),
        _refers("outline", Integer, "outlines.id", nullable=True),
        *_required(Boolean, "finished", "undone"),
        *_required(Text, "who", "at", "why"),
    )
    op.create_table(
        "attempts",
        _id(),
        *_required(Text, "assignment"),
        _refers("student", Text, "students.id"),
        _refers("digest", Text, "submissions.digest"),
        Column("submitted_at", Text),
        *_required(Text, "received_at"),
        Column("late", Boolean),
        *_required(Text, "group", "source"),
        _refers("run", Integer, "runs.id", nullable=True),
        _refers("replaces", Integer, "attempts.id", nullable=True),
        *_required(Boolean, "withdrawn"),
    )
    op.create_index("ix_attempts_student", "attempts", ["student", "assignment"])
    op.create_index("ix_attempts_assignment", "attempts", ["assignment", "student"])
    op.create_table(
        "gradings",
        _id(),
        _refers("attempt", Integer, "attempts.id", index=True),
        _refers("run", Integer, "runs.id"),
        _refers("result", Integer, "results.id"),
    )
    op.create_table(
        "changes",
        _id(),
        *_required(Text, "assignment"),
        _refers("student", Text, "students.id", nullable=True),
        *_required(Text, "kind", "question"),
        Column("value", LargeBinary),
        *_required(Text, "who", "at", "why"),
    )
    op.create_index("ix_changes_student", "changes", ["student", "assignment"])
    op.create_index("ix_changes_assignment", "changes", ["assignment", "student"])
    for table, column in (("students", "id"), ("students", "email"), ("aliases", "value")):
        op.execute(f'CREATE INDEX ix_{table}_{column} ON {table} ({column} COLLATE "NOCASE")')
    op.create_table(
        "links",
        _id(),
        Column("digest", Text, nullable=False, unique=True),
        *_required(Text, "role", "name"),
        _refers("student", Text, "students.id", nullable=True, index=True),
        *_required(Boolean, "revoked"),
        *_required(Text, "who", "at"),
    )
    op.create_table("stages", _id(), *_required(Text, "assignment", "stage", "who", "at"))
    op.create_table(
        "uploads", _refers("attempt", Integer, "attempts.id", primary_key=True), Column("preview", LargeBinary)
    )
    op.create_table(
        "claims",
        Column("assignment", Text, primary_key=True),
        Column("question", Text, primary_key=True),
        _refers("student", Text, "students.id", primary_key=True),
        *_required(Text, "marker", "until"),
    )
    op.create_table(
        "regrades",
        _id(),
        Column("assignment", Text, nullable=False, index=True),
        _refers("student", Text, "students.id"),
        *_required(Text, "question", "reason", "asked_at", "reply", "who"),
        Column("answered_at", Text),
    )
