import random
from datetime import UTC, datetime

import pytest

from autograder.errors import AutograderError
from autograder.gradebook.model import WEB, HandIn, Student
from autograder.gradebook.store import attempts
from autograder.intake.model import Submission
from tests.gradebook.records import outline, record, result


def hand_in(text, student="ada", source=""):
    """'A' is some work without a time, and 'A3' the same work handed in on the 3rd."""
    at = datetime(2026, 10, int(text[1:]), tzinfo=UTC) if text[1:] else None
    return HandIn(Submission(student, {"work.py": text[0].encode()}, at), source=source)


def listed(book, assignment="lab"):
    return " ".join(
        book.attempts.submission(a.digest).files["work.py"].decode()
        + (str(a.submitted_at.day) if a.submitted_at else "")
        for a in book.attempts.of(assignment)["ada"]
    )


@pytest.mark.parametrize(
    ("downloads", "expected"),
    [
        pytest.param(["A", "A"], "A", id="unchanged"),
        pytest.param(["A", "B"], "A B", id="replaced"),
        pytest.param(["A", "B", "A"], "A B A", id="put back"),
        pytest.param(["A1 B2", "B2 C3"], "A1 B2 C3", id="overlapping downloads"),
        pytest.param(["B2", "A1"], "A1 B2", id="an older download read later"),
        pytest.param(["A3", "A5"], "A3 A5", id="the same work again, later"),
        pytest.param(["A5", "B5"], "B5", id="file mended"),
        pytest.param(["A", "A3"], "A3", id="time learnt"),
        pytest.param(["A3", "A"], "A3", id="a known time is not forgotten"),
        pytest.param(["A1 A2", "A1 A2"], "A1 A2", id="the same work twice"),
        pytest.param(["A1", "hand:B", "A1"], "A1 B", id="a file sent by hand stays the latest"),
        pytest.param(["A", "hand:B", "A", "copy:A"], "A B", id="also without times, and from a copy"),
        pytest.param(["A", "hand:B", "A3"], "A3 B", id="also when a time is learnt"),
        pytest.param(["A3", "hand:B", "api:A1 A3"], "A1 A3 B", id="also when older attempts are learnt"),
        pytest.param(["A1", "hand:B", "C2"], "A1 B C2", id="until newer work comes"),
        pytest.param(["A5", "mended:B5", "A5"], "B5", id="a mended file stays mended"),
        pytest.param(["A5", "B5", "A5"], "A5", id="a mended file is put back"),
        pytest.param(["old:A1", "new:B2", "old:A2"], "A1 B2", id="an old zip with a newer worksheet"),
    ],
)
def test_what_is_taken_in(book, downloads, expected):
    for download in downloads:
        source, _, texts = download.rpartition(":")
        book.attempts.take_in("lab", [hand_in(text, source=source) for text in texts.split()])
    assert listed(book) == expected


@pytest.mark.parametrize(("copy", "expected"), [("A9", "A1 B2 A9"), ("A", "A1 B2 A"), ("C1", "C1 B2")])
def test_a_copy_from_elsewhere_never_takes_the_time_of_an_upload_away(book, copy, expected):
    for upload in ("A1", "B2"):
        book.attempts.add("lab", HandIn(hand_in(upload).submission, source=WEB))
    for _ in range(2):
        book.attempts.take_in("lab", [hand_in(copy)])
        assert listed(book) == expected


def test_taking_the_same_in_twice_never_adds_anything(book):
    rng = random.Random(0)
    with book.database.write():
        for case in map(str, range(40)):
            for _ in range(5):
                download = [rng.choice("ABC") + rng.choice(["", "", "1", "2", "3"]) for _ in range(rng.randint(1, 3))]
                book.attempts.take_in(case, map(hand_in, download))
                state = listed(book, case)
                assert book.attempts.take_in(case, map(hand_in, download)) == 0, (download, state)


def test_a_folder_read_again_does_not_push_back_an_upload(book):
    book.attempts.take_in("lab", [hand_in("A")])
    book.attempts.add("lab", hand_in("B2", source=WEB))
    book.attempts.take_in("lab", [hand_in("A")])
    assert listed(book) == "A B2"


def test_bytes_come_back_as_they_were_a_few_at_a_time(book, monkeypatch):
    monkeypatch.setattr(attempts, "CHUNK_BYTES", 1000)
    work = {f"s{n}": {"données/é.bin": random.Random(n).randbytes(300), "empty": b""} for n in range(9)}
    assert book.attempts.take_in("lab", (HandIn(Submission(student, files)) for student, files in work.items())) == 9
    digests = [theirs[0].digest for theirs in book.attempts.of("lab").values()]
    assert [submission.files for _, submission in book.attempts.submissions(digests)] == list(work.values())


def test_withdrawn_work_stops_counting_but_is_kept(book):
    record(book, outline(code=5), {"ada": result(code=2)})
    record(book, outline(code=5), {"ada": result(code=5)})
    wrong = book.grade("lab", "ada").attempt
    book.attempts.withdraw("lab", [wrong], why="her namesake's")
    assert book.grade("lab", "ada").points == 2
    assert [attempt.digest for attempt in book.attempts.set_aside("lab", "ada")] == [wrong.digest]


@pytest.mark.parametrize("on_roster_first", [False, True])
def test_a_merge_loses_no_record(book, on_roster_first):
    record(book, outline(code=6, essay=4, manual=["essay"]), {"4101": result(code=3, essay="text")})
    book.students.set_aliases({("canvas", "4101"): "4101"})
    with book.edit("lab") as edit:
        edit.mark("4101", "essay", 2)
    if on_roster_first:
        book.students.put([Student("zoe", "Zoé", "B", on_roster=True)])
    book.students.merge("4101", "zoe")
    assert {student: grade.points for student, grade in book.grades("lab").items()} == {"zoe": 5}
    assert book.students.find("4101") == book.students.aliases()["canvas", "4101"] == "zoe"


def test_students_are_found_but_never_guessed(book):
    book.students.put([Student(id, "Wei", "Lin", f"{id}@example.edu", on_roster=True) for id in ("wlin", "w_lin2")])
    book.students.set_aliases({("student_id", "007"): "wlin", ("canvas", "9"): "wlin", ("student_id", "9"): "w_lin2"})
    assert [book.students.find(text) for text in ("WLIN", "007", "W_lin2@example.edu")] == ["wlin", "wlin", "w_lin2"]
    for text, message in [("Wei Lin", "could be"), ("9", "could be"), ("7", "no student"), ("wlim", "mean wlin")]:
        with pytest.raises(AutograderError, match=message):
            book.students.find(text)
