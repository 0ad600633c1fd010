import os
import time
from datetime import UTC, datetime

import pytest

from autograder.errors import AutograderError, UnclearSubmission
from autograder.intake import find_submissions, list_students
from autograder.intake.files import limits
from autograder.intake.files.timestamps import read_timestamp
from tests.intake.course import write, zipped

MOMENT = datetime(2026, 10, 5, 21, 30, tzinfo=UTC)


def found(folder, files):
    write(folder, dict.fromkeys(files, b"x"))
    return {each.student: sorted(each.files) for each in find_submissions(folder, "ps1")}


def test_one_folder_per_student_and_assignment(tmp_path):
    files = ["bo/ps1/a.ipynb", "bo/ps1/data/x.csv", "bo/ps1/.ipynb_checkpoints/a.ipynb", "bo/ps2/b.ipynb"]
    files += ["al/PS1 (1)/a.ipynb", "cy/ps10/a.ipynb", "di/a.ipynb", "ed/work/ps1.ipynb", ".git/config"]
    (tmp_path / "submitted" / "flo").mkdir(parents=True)
    assert list(found(tmp_path / "submitted", files).items()) == [
        ("al", ["a.ipynb"]),
        ("bo", ["a.ipynb", "data/x.csv"]),
        ("di", ["a.ipynb"]),
        ("ed", ["work/ps1.ipynb"]),
    ]


def test_nobody_has_handed_in_this_assignment(tmp_path):
    assert found(tmp_path / "submitted", ["al/ps2/a.ipynb"]) == {}


def test_one_file_or_folder_per_student(tmp_path):
    (tmp_path / "empty").mkdir()
    files = ["a.b.ipynb", "a.b.html", "cy.PY", "di.pdf", "ed/ps1/a.ipynb", "flo/work/a.ipynb", "gu/a.py", "gu.py"]
    assert found(tmp_path, [*files, "Zoe\u0308.ipynb", "index.html", "README.md", "__MACOSX/._cy.PY"]) == {
        "Zoë": ["Zoë.ipynb"],
        "a.b": ["a.b.html", "a.b.ipynb"],
        "cy": ["cy.PY"],
        "di": ["di.pdf"],
        "ed": ["a.ipynb"],
        "empty": [],
        "flo": ["work/a.ipynb"],
        "gu": ["gu.py", "gu/a.py"],
    }


def test_files_are_read_only_when_reached(tmp_path):
    write(tmp_path, {"al.py": b"a", "bo.py": b"old"})
    assert list(list_students(tmp_path, "ps1")) == ["al", "bo"]
    submissions = find_submissions(tmp_path, "ps1")
    next(submissions)
    write(tmp_path, {"bo.py": b"new"})
    assert next(submissions).files == {"bo.py": b"new"}


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(AutograderError, match="nowhere"):
        find_submissions(tmp_path / "nowhere", "ps1")


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda al: (al / "a.ipynb").symlink_to(al.parent.parent / "bo/ps1/a.ipynb"), "a.ipynb is a link"),
        (lambda al: (al / "data").symlink_to(al.parent.parent / "bo"), "data is a link"),
        (lambda al: (al.rmdir(), al.symlink_to(al.parent.parent / "bo/ps1")), "ps1 is a link"),
        (lambda al: (al.rmdir(), al.parent.rmdir(), al.parent.symlink_to("bo")), "al is a link"),
        (lambda al: os.mkfifo(al / "a.ipynb"), "a.ipynb is a pipe"),
        (lambda al: sparse(al / "big", limits.MAX_FILE_BYTES + 1), "100 MB for one file"),
        (lambda al: [sparse(al / name, limits.MAX_FILE_BYTES) for name in "abc"], "250 MB in all"),
        (lambda al: [(al / str(n)).touch() for n in range(limits.MAX_FILES + 1)], "5000 files"),
        (lambda al: write(al, {"a/" * 22 + "b.py": b""}), "20 folders"),
        (lambda al: write(al, {"a.zip": zipped({"../a.ipynb": b""})}), "leads out of the archive"),
        (lambda al: write(al, {"timestamp.txt": b"yesterday"}), "timestamp.txt holds 'yesterday'"),
    ],
)
def test_a_problem_holds_one_student(tmp_path, spoil, cause):
    write(tmp_path, {"bo/ps1/a.ipynb": b"bo's"})
    (tmp_path / "al/ps1").mkdir(parents=True)
    spoil(tmp_path / "al/ps1")
    al, bo = find_submissions(tmp_path, "ps1")
    assert cause in al.problem
    assert b"bo's" not in al.files.values()
    assert (bo.problem, bo.files) == ("", {"a.ipynb": b"bo's"})


def test_only_the_timestamp_on_disk_counts(tmp_path):
    stamp = {"timestamp.txt": b"2026-10-05 21:30:00.000000 UTC"}
    write(tmp_path, {"al/ps1/a.py": b"", "al/ps1/timestamp.txt": stamp["timestamp.txt"], "bo.zip": zipped(stamp)})
    al, bo = find_submissions(tmp_path, "ps1")
    assert (al.submitted_at, list(al.files), bo.submitted_at) == (MOMENT, ["a.py"], None)


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-05 21:30:00",
        "2026-10-05T21:30:00Z\r\n",
        "2026-10-05 17:30:00.000000 EDT",
        "2026-10-05 23:30:00.000000 CEST",
        "2026-10-06 00:30:00.000000 +03",
        "2026-10-06 00:30 UTC+3",
        "2026-10-06T03:00:00+05:30",
        "2026-10-05 14:30:00 America/Los_Angeles",
        "Mon Oct  5 14:30:00 PDT 2026",
        "October 5, 2026 9:30 PM",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_timestamps(text, encoding):
    assert read_timestamp(text.encode(encoding)) == MOMENT


@pytest.mark.parametrize("text", ["05/10/2026 21:30", "21:30", "2026-13-05 21:30", "2026-10-05 21:30 XYZ", "9" * 99])
def test_unclear_timestamps(text):
    with pytest.raises(UnclearSubmission, match="not a clear time"):
        read_timestamp(text.encode())


def test_an_ambiguous_zone_is_the_machines_or_refused(monkeypatch):
    monkeypatch.setattr(time, "tzname", ("UTC", "UTC"))
    with pytest.raises(UnclearSubmission, match="set TZ"):
        read_timestamp(b"2026-10-05 15:30:00 CST")
    monkeypatch.setattr(time, "tzname", ("CST", "CDT"))
    monkeypatch.setattr(time, "timezone", 6 * 3600)
    assert read_timestamp(b"2026-10-05 15:30:00 CST") == MOMENT
