"""Files that are kept for later, such as the roster that an LMS import is built from."""

from __future__ import annotations

from sqlalchemy import func, select

from autograder.gradebook.store.database import Database
from autograder.gradebook.store.schema import documents

SOURCES_READ = "sources/"  # with an assignment's name, the key of the folders and downloads that were read for it


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, key: str, content: bytes) -> None:
        with self._database.write() as connection:
            connection.execute(documents.insert().prefix_with("OR REPLACE"), {"key": key, "content": content})

    def get(self, key: str) -> bytes | None:
        with self._database.read() as connection:
            content: bytes | None = connection.scalar(select(documents.c.content).where(documents.c.key == key))
        return content

    def keys(self, prefix: str = "") -> list[str]:
        query = select(documents.c.key).where(func.substr(documents.c.key, 1, len(prefix)) == prefix)
        with self._database.read() as connection:
            return sorted(connection.scalars(query))
