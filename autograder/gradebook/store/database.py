"""The SQLite file: its creation, transactions and errors."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from sqlalchemy import URL, ColumnElement, Connection, Select, Table, create_engine, func, select
from sqlalchemy.exc import DBAPIError

from autograder.errors import AutograderError
from autograder.gradebook.store import schema
from autograder.gradebook.store.location import address, back_up_beside, copy_database, create_private

T = TypeVar("T")
Q = TypeVar("Q", bound="Select[*tuple[Any, ...]]")

PATIENCE = 60  # seconds to wait for another writer
_NO_SPACE = "Nothing that was saved before is lost. Free some space and run the command again."
_NO_ACCESS = "Only its owner can use it, and to change it both it and its folder must be writable."
_RESTORE = "Restore it from a backup, or move it away to start a new one."
_FAULTS = {
    sqlite3.SQLITE_FULL: f"cannot grow, because the disk is full. {_NO_SPACE}",
    sqlite3.SQLITE_IOERR: f"cannot be read or written: the disk may be full or over its quota. {_NO_SPACE}",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that, or let it finish, and run the command again.",
    sqlite3.SQLITE_READONLY: f"cannot be written. {_NO_ACCESS}",
    sqlite3.SQLITE_CANTOPEN: f"cannot be opened. {_NO_ACCESS}",
    sqlite3.SQLITE_NOTADB: f"is not a gradebook. {_RESTORE}",
    sqlite3.SQLITE_CORRUPT: f"is damaged. {_RESTORE}",
}


class Database:
    """Safe to share between threads. A transaction that starts inside another, on one thread, is part of it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        create_private(path)
        self._open = threading.local()
        self._cleanup = ExitStack()
        self._use(address(path))
        try:
            self._make_current()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._cleanup.close()

    def _use(self, where: str) -> None:
        url = URL.create("sqlite", database=str(self.path))
        self.engine = create_engine(url, creator=partial(_connect, where), max_overflow=-1)
        self._cleanup.callback(self.engine.dispose)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one consistent state, and makes no writer wait."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk, whole, once the block ends. Writers take turns, so its reads stay true."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def trial(self) -> Iterator[Connection]:
        """Like `write`, but all that the block wrote is taken back at its end."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            back_up_as = self._open.back_up_as
            connection.exec_driver_sql("SAVEPOINT trial")
            try:
                yield connection
            finally:
                self._open.back_up_as = back_up_as
                if connection.connection.in_transaction:  # SQLite ends it by itself on some faults
                    connection.exec_driver_sql("ROLLBACK TO trial")
                    connection.exec_driver_sql("RELEASE trial")

    def back_up_first(self, label: str) -> None:
        """Say that the open transaction cannot be undone, so the file is copied as it was before that is committed."""
        self._open.back_up_as = label

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection outside any transaction, with the faults that a user can mend put into words."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, sqlite3.Error) as error:
            fault = _FAULTS.get(getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF)
            if fault is None:
                raise
            raise AutograderError(f"{self.path} {fault}") from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        if outer := getattr(self._open, "connection", None):
            if begin not in (self._open.begin, "BEGIN"):  # it would fail only when someone else happens to write
                raise RuntimeError("A write cannot start inside a read.")
            yield outer
            return
        with self.connect() as connection:
            connection.exec_driver_sql(begin)
            self._open.connection, self._open.begin, self._open.back_up_as = connection, begin, ""
            try:
                yield connection
                if self._open.back_up_as:  # the copy's own connection does not yet see this transaction
                    back_up_beside(self.path, self._open.back_up_as)
                connection.commit()
            finally:
                self._open.connection = None

    def _make_current(self) -> None:
        with self.read() as connection:
            found = self.revision(connection)
        if found is None:
            self._create()
        elif found != schema.REVISION and not all(os.access(path, os.W_OK) for path in (self.path, self.path.parent)):
            self._read_an_upgraded_copy()
        elif found != schema.REVISION:
            from autograder.gradebook.store.upgrade import upgrade

            with self.connect() as connection:
                upgrade(connection, self.path, found)
        # The switch does not wait for other users of a new file; the next to open it tries again.
        with suppress(AutograderError), self.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def _read_an_upgraded_copy(self) -> None:
        """An older gradebook in a read-only folder, such as an archived course's, can still be read."""
        copy = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="autograder-")), self.path.name)
        copy_database(self.path, copy)
        Database(copy).close()
        self._use(f"{copy.as_uri()}?immutable=1")

    def revision(self, connection: Connection) -> str | None:
        """The revision of the file's layout, or None if the file is empty."""
        tables = set(connection.exec_driver_sql("SELECT name FROM sqlite_master WHERE type = 'table'").scalars())
        if not tables:
            return None
        if "alembic_version" not in tables or "submitted_assignment" in tables:
            raise AutograderError(
                f"{self.path} is another program's database. Move it away; `autograder import` reads nbgrader's."
            )
        return str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())

    def _create(self) -> None:
        with self.write() as connection:
            if self.revision(connection) is None:
                schema.metadata.create_all(connection, checkfirst=False)
                connection.exec_driver_sql(
                    "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"
                )
                connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (schema.REVISION,))


def _connect(where: str) -> sqlite3.Connection:
    connection = sqlite3.connect(where, timeout=PATIENCE, isolation_level=None, check_same_thread=False, uri=True)
    try:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def insert_numbered(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> range:
    """Insert in one statement and return the new ids. Counting is safe because the caller holds the write lock."""
    first = (connection.scalar(select(func.max(table.c.id))) or 0) + 1
    if rows:
        connection.execute(table.insert(), [{**row, "id": number} for number, row in enumerate(rows, first)])
    return range(first, first + len(rows))


def narrowed(query: Q, column: ColumnElement[Any], values: Iterable[object] | None) -> list[Q]:
    """Queries that together find the rows with one of these values in the column. None stands for any value."""
    return [query] if values is None else [query.where(column.in_(chunk)) for chunk in in_chunks(values)]


def in_chunks(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """The values a few hundred at a time, since SQLite limits how many one statement may name."""
    rest = iter(values)
    while chunk := list(islice(rest, size)):
        yield chunk
