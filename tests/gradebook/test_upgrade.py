"""A gradebook that the released version wrote, as `released/write_gradebook.py` describes."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import autograder
from autograder.gradebook.book import Gradebook
from tests.batch.lab import write_course
from tests.gradebook.modes import obeying_modes
from tests.gradebook.test_database import layout

RELEASED = Path(__file__).with_name("released")


def rows(path, like):
    """Every row of the tables and columns that the file `like` has."""
    with closing(sqlite3.connect(like)) as old, closing(sqlite3.connect(path)) as new:
        tables = [name for (name,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        widths = {table: len(old.execute(f"SELECT * FROM {table}").description) for table in tables}
        del widths["alembic_version"]
        return {table: [row[:n] for row in new.execute(f"SELECT * FROM {table}")] for table, n in widths.items()}


def grades(book):
    return {student: [grade.status, str(grade.points)] for student, grade in book.grades("lab").items()}


@pytest.fixture(autouse=True)
def released_gradebook(tmp_path):
    with closing(sqlite3.connect(write_course(tmp_path) / "grades.db")) as connection:
        connection.executescript((RELEASED / "grades.sql").read_text())
        connection.execute("PRAGMA journal_mode = WAL")


@pytest.mark.skipif(sys.platform != "linux", reason="root must give up its right to ignore modes")
def test_it_can_be_read_in_a_read_only_folder(tmp_path):
    tmp_path.chmod(0o500)
    try:
        assert "lab: 2.9 of 6" in obeying_modes(tmp_path, "history", "lab", "bob").stdout
        assert "must be writable" in obeying_modes(tmp_path, "excuse", "lab", "ada", "--reason", "x").stderr
    finally:
        tmp_path.chmod(0o700)


def test_it_opens_whole_and_its_marks_outlast_a_regrade(tmp_path, tmp_path_factory):
    expected = json.loads((RELEASED / "grades.json").read_text())
    with Gradebook(tmp_path) as book, Gradebook(tmp_path_factory.mktemp("new"), create=True) as new:
        [backup] = tmp_path.glob("grades.db.0001-*.bak")
        assert rows(tmp_path / "grades.db", backup) == rows(backup, backup)
        assert layout(book.database.engine) == layout(new.database.engine)
        assert grades(book) == expected
        assert len(autograder.history("lab", "cy", course=tmp_path).events) > 5
        summary = autograder.grade("lab", course=tmp_path, jobs=1)
        assert (summary.graded, summary.moves, grades(book)) == (4, [], expected)
        autograder.undo("lab", course=tmp_path)
        assert grades(book) == expected
