"""Bringing an older gradebook up to date. Only this module imports Alembic."""

from __future__ import annotations

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from autograder.errors import AutograderError
from autograder.gradebook.store.location import back_up_beside

MIGRATIONS = Path(__file__).with_name("migrations")


def configuration(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(connection: Connection, path: Path, found: str) -> None:
    """Back the file up, then migrate it from the revision `found` in one transaction."""
    if found not in {script.revision for script in ScriptDirectory.from_config(configuration()).walk_revisions()}:
        raise AutograderError(
            f"{path} was written by a newer autograder (layout {found}). Upgrade autograder to use it."
        )
    # SQLite alters a table by copying it, which its references must survive; they are checked at the end.
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    if MigrationContext.configure(connection).get_current_revision() == found:  # or another process was quicker
        back_up_beside(path, found)
        command.upgrade(configuration(connection), "head")
        if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise AutograderError(f"Upgrading {path} would break its records, so it was left as it was.")
    connection.commit()
    connection.exec_driver_sql("PRAGMA foreign_keys = ON")
