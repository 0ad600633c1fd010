"""A dry run is a real run on a copy, so it cannot disagree with one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.gradebook.book import Gradebook
from autograder.gradebook.store import schema
from autograder.gradebook.store.location import address, gradebook_path

_OURS = "WHERE assignment = :assignment"
_REHEARSED = {
    **dict.fromkeys([schema.students, schema.aliases, schema.documents], ""),
    **dict.fromkeys([schema.outlines, schema.runs, schema.attempts, schema.changes], _OURS),
    schema.submissions: f"WHERE digest IN (SELECT digest FROM original.attempts {_OURS})",
    schema.results: "WHERE outline IN (SELECT id FROM main.outlines)",
    schema.gradings: "WHERE run IN (SELECT id FROM main.runs)",
}


@contextmanager
def rehearsal(course: str | Path, assignment: str) -> Iterator[Gradebook]:
    """A private copy of what grading one assignment needs, thrown away afterwards."""
    original = gradebook_path(course)
    with TemporaryDirectory(prefix="autograder-") as folder, Gradebook(folder, create=True) as copy:
        if original.exists():
            with Gradebook(course), copy.database.connect() as connection:
                connection.exec_driver_sql("ATTACH ? AS original", (address(original),))
                connection.exec_driver_sql("BEGIN")
                for table in schema.metadata.sorted_tables:
                    if table in _REHEARSED:
                        columns = ", ".join(f'"{column.name}"' for column in table.columns)
                        rows = f"SELECT {columns} FROM original.{table.name} {_REHEARSED[table]}"
                        connection.exec_driver_sql(
                            f"INSERT INTO {table.name} ({columns}) {rows}", {"assignment": assignment}
                        )
                connection.commit()
                connection.exec_driver_sql("DETACH original")
        yield copy
