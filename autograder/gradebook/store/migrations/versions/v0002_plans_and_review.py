"""Applied plans, cross-checks, and the web app's sessions, answer numbers and regrade outcomes."""

from alembic import op
from sqlalchemy import Boolean, Column, ForeignKey, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_index("ix_changes_kind", "changes", ["kind", "assignment"])
    op.create_table(
        "plans",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("assignment", "kind", "title")),
        Column("run", Integer, ForeignKey("runs.id")),
        Column("undone", Boolean, nullable=False),
        Column("footprint", LargeBinary, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("who", "at", "why")),
    )
    op.create_table(
        "cross_checks",
        Column("result", Integer, ForeignKey("results.id"), primary_key=True),
        Column("statuses", LargeBinary, nullable=False),
    )
    op.create_table(
        "sessions",
        Column("digest", Text, primary_key=True),
        Column("link", Integer, ForeignKey("links.id"), nullable=False),
        Column("at", Text, nullable=False),
    )
    op.create_table(
        "lti_sessions",
        Column("digest", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("account", "role", "name", "at")),
    )
    op.create_table(
        "answer_numbers",
        Column("assignment", Text, primary_key=True),
        Column("question", Text, primary_key=True),
        Column("student", Text, ForeignKey("students.id"), primary_key=True),
        Column("number", Integer, nullable=False),
    )
    for name in ("points_before", "points_after", "total_before", "total_after"):
        op.add_column("regrades", Column(name, Text))
