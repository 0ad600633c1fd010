import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, inspect
from sqlalchemy.exc import IntegrityError

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn, Student
from autograder.gradebook.store import database, schema, upgrade
from autograder.intake.model import Submission
from tests.gradebook.records import outline, record, result


def layout(engine):
    found = inspect(engine)
    return {
        table: (
            {
                c["name"]: (str(c["type"]), c["nullable"], c["default"], c["primary_key"])
                for c in found.get_columns(table)
            },
            sorted(map(str, found.get_foreign_keys(table))),
            sorted(map(str, found.get_indexes(table))),
            sorted(map(str, found.get_unique_constraints(table))),
        )
        for table in found.get_table_names()
    }


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_the_migrations_build_the_same_tables_as_the_schema(book):
    engine = create_engine("sqlite://")
    with engine.begin() as connection:
        command.upgrade(upgrade.configuration(connection), "head")
    assert layout(engine) == layout(book.database.engine)
    assert ScriptDirectory.from_config(upgrade.configuration()).get_current_head() == schema.REVISION


def test_only_its_owner_can_read_it_or_its_side_files(book, tmp_path):
    book.students.add_missing(["ada"])
    assert {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {
        "grades.db": 0o600,
        "grades.db-wal": 0o600,
        "grades.db-shm": 0o600,
    }


def test_a_copy_that_others_can_read_is_made_private(tmp_path):
    Gradebook(tmp_path, create=True).close()
    (tmp_path / "grades.db").chmod(0o644)
    Gradebook(tmp_path).close()
    assert (tmp_path / "grades.db").stat().st_mode & 0o777 == 0o600


@pytest.fixture
def next_version(tmp_path, monkeypatch):
    """A gradebook with a grade in it, and a way to release a later autograder."""
    with Gradebook(tmp_path, create=True) as book:
        record(book, outline(code=5), {"ada": result(code=4)})

    def release(step):
        scripts = shutil.copytree(upgrade.MIGRATIONS, tmp_path / "migrations")
        (scripts / "versions" / "next.py").write_text(
            f"from alembic import op\nimport sqlalchemy as sa\nrevision = 'next'\ndown_revision = {schema.REVISION!r}\n"
            "def upgrade():\n    with op.batch_alter_table('students', recreate='always') as table:\n"
            f"        table.add_column(sa.Column('pronouns', sa.Text))\n    {step}\n"
        )
        monkeypatch.setattr(upgrade, "MIGRATIONS", scripts)
        monkeypatch.setattr(schema, "REVISION", "next")

    return release


def test_an_older_file_is_backed_up_and_then_migrated(tmp_path, next_version):
    old = schema.REVISION
    next_version("pass")
    for _ in range(2):
        with Gradebook(tmp_path) as book:
            assert book.grade("lab", "ada").points == 4
    [backup] = tmp_path.glob("grades.db.*.bak")
    assert backup.stat().st_mode & 0o777 == 0o600
    assert sql(backup, "SELECT version_num, id FROM alembic_version, students") == [(old, "ada")]
    assert sql(tmp_path / "grades.db", "SELECT version_num, pronouns FROM alembic_version, students") == [
        ("next", None)
    ]


def test_a_migration_that_would_lose_records_changes_nothing(tmp_path, next_version):
    old = schema.REVISION
    next_version("op.execute('DELETE FROM students')")
    with pytest.raises(AutograderError, match="left as it was"):
        Gradebook(tmp_path)
    assert sql(tmp_path / "grades.db", "SELECT version_num, id FROM alembic_version, students") == [(old, "ada")]


def test_a_newer_file_is_refused_untouched(tmp_path):
    Gradebook(tmp_path, create=True).close()
    sql(tmp_path / "grades.db", "UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / "grades.db").read_bytes()
    with pytest.raises(AutograderError, match="newer autograder"):
        Gradebook(tmp_path)
    assert (tmp_path / "grades.db").read_bytes() == before


def test_other_files_are_refused(tmp_path):
    with pytest.raises(AutograderError, match="There is no gradebook"):
        Gradebook(tmp_path)
    sql(tmp_path / "grades.db", "CREATE TABLE mine (x)")
    with pytest.raises(AutograderError, match="another program's"):
        Gradebook(tmp_path)
    (tmp_path / "grades.db").write_text("student,points\n" * 100)
    with pytest.raises(AutograderError, match="is not a gradebook"):
        Gradebook(tmp_path)


def test_references_are_enforced_and_a_failed_transaction_leaves_nothing(book):
    with pytest.raises(IntegrityError), book.database.write():
        book.students.put([Student("ada")])
        book.students.set_aliases({("email", "x@example.edu"): "nobody"})
    assert book.students.all() == {}


def test_a_write_cannot_start_inside_a_read(book):
    with book.database.read(), pytest.raises(RuntimeError):
        book.students.add_missing(["ada"])


def test_a_full_disk_is_named_and_loses_nothing(book):
    record(book, outline(code=5), {"ada": result(code=4)})
    with book.database.connect() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 100")
    with pytest.raises(AutograderError, match="the disk is full"):
        book.attempts.add("lab", HandIn(Submission("bob", {"big.py": bytes(2**20)})))
    assert {student: grade.points for student, grade in book.grades("lab").items()} == {"ada": 4}
    assert sql(book.database.path, "PRAGMA integrity_check") == [("ok",)]


def test_a_lock_that_is_never_released_is_named(book, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.01)
    with book.database.write(), Gradebook(tmp_path) as other, pytest.raises(AutograderError, match="locked by another"):
        assert other.students.all() == {}
        other.students.add_missing(["ada"])


def test_threads_share_one_gradebook(book):
    def hand_in(number):
        return book.attempts.add("lab", HandIn(Submission(f"s{number % 4}", {"a.py": b"%d" % number}))).id

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(hand_in, range(24))) == list(range(1, 25))
    assert [len(attempts) for attempts in book.attempts.of("lab").values()] == [6] * 4


def test_processes_create_and_fill_it_at_once_without_alembic(tmp_path):
    script = """
import sys
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn, Submission
print(flush=True); input()
with Gradebook(sys.argv[1], create=True) as book:
    for number in range(20):
        book.attempts.take_in("lab", [HandIn(Submission(f"s{number}", {"a.py": b"%d" % number}))])
assert "alembic" not in sys.modules
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) for _ in range(3)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert sql(tmp_path / "grades.db", "SELECT count(*), count(DISTINCT student) FROM attempts") == [(20, 20)]
