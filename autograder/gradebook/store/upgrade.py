"""Bringing an older gradebook up to date. Only this module imports Alembic."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from autograder.errors import AutograderError
from autograder.gradebook.store.database import Database, create_private

MIGRATIONS = Path(__file__).with_name("migrations")


def configuration(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(database: Database, found: str) -> None:
    """Back the file up, then migrate it in one transaction."""
    if found not in {script.revision for script in ScriptDirectory.from_config(configuration()).walk_revisions()}:
        raise AutograderError(
            f"{database.path} was written by a newer autograder (layout {found}). Upgrade autograder to use it."
        )
    with database.connect() as connection:
        # SQLite alters a table by copying it, which its references must survive; they are checked at the end.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        if database.revision(connection) == found:  # or another process was quicker
            _back_up(database.path, found)
            command.upgrade(configuration(connection), "head")
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise AutograderError(f"Upgrading {database.path} would break its records, so it was left as it was.")
        connection.commit()
        connection.exec_driver_sql("PRAGMA foreign_keys = ON")


def _back_up(path: Path, revision: str) -> None:
    backup = path.with_name(f"{path.name}.{revision}-{datetime.now():%Y%m%d-%H%M%S-%f}.bak")
    create_private(backup)
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as target:
            source.backup(target)
    except BaseException:
        backup.unlink()
        raise
