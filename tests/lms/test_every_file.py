"""Every file of a folder or download is accounted for, in seeded random classes and in each kind of download."""

import random
import shutil
from datetime import UTC, datetime

import pytest

from autograder.batch.sources import take_in
from autograder.course import load_assignment
from autograder.errors import UnclearSubmission, WrongAssignment
from autograder.files import write_files
from autograder.gradebook.book import Gradebook
from autograder.intake import read_work
from autograder.intake.model import Fate
from autograder.lms.download.members import Sought
from autograder.lms.download.reading import open_download
from autograder.lms.kept import Kept
from autograder.lms.roster.identities import Identities
from tests.intake.course import Copy, build, cell, dumps, write, zipped
from tests.intake.test_renamed import tarred
from tests.lms.school import BLACKBOARD, CANVAS, WORKSHEET, ZONE

STAMP = b"2026-03-01 08:00:00 UTC"
OTHER = dumps(
    [
        cell("Count the words in each of the poems that you are given.", "markdown", "ask"),
        cell("def count_words(poem):\n    raise NotImplementedError", id="count_words", solution=True),
    ]
)
SOUGHT = Sought("ps1", "Vectors", ["ps1.ipynb"], ["ps2"])


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    write(folder, {"assignments/ps2/ps2.ipynb": OTHER, "assignments/ps2/assignment.toml": b""})
    build(folder, "native")
    return load_assignment(folder, "ps1")


def answered(assignment, student):
    return Copy(assignment).set("why", f"The answer of {student}.").data()


def some_files(rng, assignment, student):
    """A student's work under some name, in some packing, with other things around it."""
    work, blank = answered(assignment, student), assignment.blank["ps1.ipynb"]
    extension, data = rng.choice(
        [
            *((extension, work) for extension in (".ipynb", ".ipynb", ".IPYNB", ".ipynb.json", ".ipynb.txt", ".json")),
            (".zip", zipped({"a/ps1.ipynb": work, "timestamp.txt": STAMP})),
            (".tar.gz", tarred({"ps1.ipynb": work})),
            (".7z", b"7z" + work[::-1]),
            (".ipynb", work[:300]),
        ]
    )
    extras = {
        "ps1.ipynb": blank,
        "ps1 (1).ipynb": blank,
        "helper-1.py": b"HELP = 1",
        "notes.pdf": b"%PDF",
        "Ann Lee_7_assignsubmission_file_a.csv": b"a",
        "Lab_ann_attempt_2026-03-01-10-00-00_b.csv": b"b",
        "12-34 - Ann Lee - Mar 1, 2026 900 AM - c.csv": b"c",
        "ann_12_34_d.csv": b"d",
        "Timestamp.txt": b"2020-01-01 00:00:00",
        "submission_metadata.yml": b"[",
        ".DS_Store": b"",
    }
    return extension, data, dict(rng.sample(sorted(extras.items()), rng.randint(0, 5)))


def in_folders(rng, assignment, student, number):
    extension, data, extras = some_files(rng, assignment, student)
    folders = [f"{student}/{inside}" for inside in ("", "ps1/", "PS1 (1)/", "homework/", "ps1/ps1/", "a/b/")]
    place = rng.choice([student, f"{student} (1)", *(f"{folder}mine" for folder in folders)])
    files = {f"{rng.choice(folders)}{name}": content for name, content in extras.items()}
    if rng.random() < 0.3:
        files |= {f"{student}/ps2/ps2.ipynb": OTHER, f"{student}/ps2/timestamp.txt": b"2026-04-01 00:00:00"}
    if rng.random() < 0.3:
        files[f"{student}/ps1/timestamp.txt"] = STAMP
    return files | {place + extension: data}


def named_by(pattern):
    def layout(rng, assignment, student, number):
        extension, data, extras = some_files(rng, assignment, student)
        files = extras | {f"mine{extension}": data}
        return {pattern.format(s=student, n=number, file=name): content for name, content in files.items()}

    return layout


LAYOUTS = {
    "folders": in_folders,
    "canvas": named_by("{s}_{n}_9{n}_{file}"),
    "moodle": named_by("{s} Roe_{n}_assignsubmission_file/{file}"),
    "flat moodle": named_by("{s} Roe_{n}_assignsubmission_file_{file}"),
    "blackboard": named_by("PS_1_2_{s}_attempt_2026-03-01-10-00-00_{file}"),
    "brightspace": named_by("{n}-9 - {s} Roe - Mar 1, 2026 900 AM/{file}"),
    "ilias": named_by("Sheet/Abgaben/Roe_Sam_{s}_{n}/{file}"),
    "classroom": named_by("ps1-{s}/{file}"),
}


def read(source, book):
    with open_download(source, SOUGHT, book, ZONE) as download:
        assert download.unmatched == download.namesakes == []
        return {attempt.student: download.read(attempt) for attempt in download.attempts}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_random_classes(assignment, course, tmp_path, layout):
    archive, folder = tmp_path / "download.zip", tmp_path / "unpacked"
    for seed in range(80 if layout == "folders" else 10):
        rng, students = random.Random(seed), ["ada", "bob", "cy", "di"]
        theirs = [LAYOUTS[layout](rng, assignment, student, 10 + at) for at, student in enumerate(students)]
        wrapper = rng.choice(["", "", "all/", "Downloads/ps1/", "week 3/"])
        files = {wrapper + name: data for own in theirs for name, data in own.items()}
        shutil.rmtree(folder, ignore_errors=True)
        write(folder, files)
        archive.write_bytes(zipped(files))
        found = read(archive, course.book)
        assert read(folder, course.book) == found, seed
        assert len(found) == len(students), seed

        # Blackboard's title can be told from a username only by comparing two students' files.
        company = theirs[1] if layout == "blackboard" else rng.choice([{}, LAYOUTS[layout](rng, assignment, "cy", 12)])
        archive.write_bytes(zipped(theirs[0] | company))
        assert next(iter(read(archive, course.book).items())) == next(iter(found.items())), seed

        for student, own, submission in zip(students, theirs, found.values(), strict=True):
            others = (".DS_Store", "ps2.ipynb", "/timestamp.txt", "/Timestamp.txt")
            assert {data for name, data in own.items() if not name.endswith(others)} <= {*submission.files.values()}
            if f"{student}/ps1/timestamp.txt" in own:
                assert submission.submitted_at == datetime(2026, 3, 1, 8, tzinfo=UTC), seed
            try:
                work = read_work(assignment, submission.files)
            except UnclearSubmission:
                assert any(name.endswith(".7z") or len(data) == 300 for name, data in own.items()), seed
                continue
            assert f"The answer of {student}." in [each.source for each in work.notebooks[0].cells], seed
            assert work.fates.keys() >= submission.files.keys()
            for path in (path for path, fate in work.fates.items() if fate is Fate.LEFT_OUT):
                assert path.rpartition("/")[2] in " ".join(work.repairs), seed


def handed_in(download):
    return {each.student: sorted(each.files) for each in download.submissions}


def test_what_is_no_students_is_left_out_with_a_reason(course):
    names = ["ada/lab2/a.py", "ada/lab1/a.py", "bo/lab1/a.py", "README.md", "tola.csv", "lab2_mpark.ipynb"]
    course.roster(CANVAS)
    download = course.download(names)
    assert handed_in(download) == {"ada": ["a.py"], "mpark": ["lab2_mpark.ipynb"], "tola": ["tola.csv"]}
    assert "Left out, since they belong to other assignments: lab1." in download.notes
    assert "Left out, since they are not submissions: README.md." in download.notes


METADATA = b"""---
submission_11:
  :submitters:
  - :name: T. Adeyemi
    :sid: 00474
    :email: other@home.example
  - :name: Min Park
    :sid: '00473'
    :email: min@uni.example
  :created_at: 2026-03-01 01:30:00.123456000 -08:00
  :history: []
submission_12:
  :submitters:
  - :name: Nell New
    :email: nell@uni.example
  :created_at: 2026-03-02 10:00:00.000000000 Z
"""
GRADESCOPE = {
    "assignment_7_export/submission_metadata.yml": METADATA,
    "assignment_7_export/submission_11/code/lab2.py": b"a",
    "assignment_7_export/submission_12/lab2.py": b"b",
    "assignment_7_export/submission_12/timestamp.txt": b"2020-01-01 00:00:00",
}


def test_gradescope_gives_each_member_the_work_and_its_time(course):
    course.roster(CANVAS)
    download = course.download(GRADESCOPE, timezone=None)
    assert handed_in(download) == {"m_park2": ["code/lab2.py"], "tola": ["code/lab2.py"]}
    assert {each.submitted_at for each in download.submissions} == {datetime(2026, 3, 1, 9, 30, 0, 123456, UTC)}
    assert "--match nell@uni.example=STUDENT" in download.unmatched[0]
    course.roster(match={"nell@uni.example": "jmueller"})
    assert course.download(GRADESCOPE).submissions[0].submitted_at == datetime(2026, 3, 2, 10, tzinfo=UTC)


def test_gradescopes_students_join_up_with_a_later_class_list(course):
    assert len(course.download(GRADESCOPE).attempts) == 3
    course.roster(CANVAS)
    expected = map(course.book.students.find, ("m_park2", "tola", "nell@uni.example"))
    assert set(course.book.attempts.of("lab2")) == set(expected)


def test_ilias_finds_logins_teams_and_late_marks(course):
    course.roster(BLACKBOARD)
    names = [
        "Lab 2/Lab 2.xlsx",
        "Lab 2/Feedback_files/to_Park_Min_m_park2_33/from_Adeyemi_Tola_tola_34/lab2.py",
        "Lab 2/Abgaben/Park_Min_m_park2_33/Verspaetete Abgabe - lab2.py",
        "Lab 2/Abgaben/Team 5/Mueller_Joerg_Jo_jmueller_31/lab2.py",
        "Lab 2/Abgaben/Team 5/Adeyemi_Tola_tola_34/lab2.py",
    ]
    download = course.download(names)
    both = ["lab2 (2).py", "lab2.py"]
    assert handed_in(download) == {"jmueller": both, "m_park2": ["lab2.py"], "tola": both}
    assert [(each.late, each.group) for each in download.attempts] == [(False, "Team 5"), (True, ""), (False, "Team 5")]
    assert download.unmatched == []
    assert all(words in " ".join(download.notes) for words in ("Feedback_files", "`autograder teams`"))


def test_gradescopes_results_and_history_do_not_change_the_active_submission(course):
    metadata = """---
submission_7:
  :submitters:
  - :name: Tola Adeyemi
    :sid:
    :email: tola@uni.example
  :created_at: 2026-03-02 17:34:00.250000000 Z
  :score: 0.0
  :results:
    output: |-
      :created_at: 2020-01-01 00:00:00 Z
  :history:
  - :created_at: 2026-03-03 08:00:00.000000000 Z
    :score: 1.0
"""
    files = {"submission_metadata.yml": metadata, "submission_7/lab2.py": ""}
    [submission] = course.download({f"assignment_5_export/{name}": text for name, text in files.items()}).submissions
    assert submission.submitted_at == datetime(2026, 3, 2, 17, 34, 0, 250000, UTC)


@pytest.mark.parametrize("start", ["lab2-", "week-two-submissions/week-two-", "week-two-"])
def test_classroom_clones_are_named_by_account_and_have_no_time(course, start):
    clones = {
        f"{start}{who}/{name}": STAMP
        for who in ("tola", "octo-cat")
        for name in ("lab2.py", "timestamp.txt", ".git/HEAD")
    }
    course.roster(CANVAS)
    download = course.download(clones)
    assert [(each.student, each.submitted_at) for each in download.submissions] == [("tola", None)]
    assert "--match octo-cat=STUDENT" in download.unmatched[0]
    course.roster("identifier,github_username\nmpark,Octo-Cat\ntola,tola\njmueller,\nm_park2,\n")
    assert list(handed_in(course.download(clones))) == ["mpark", "tola"]


def test_a_smaller_download_forgets_nobody(course):
    course.roster(CANVAS)
    course.download(["adeyemitola_34_text.html", "newnell_77_904_lab2.py"])
    course.download(["parkmin_32_905_lab2.py"])
    assert set(course.book.attempts.of("lab2")) == {"tola", "mpark"}
    assert Kept(course.book).download("lab2", Identities(course.book)).unmatched == 1


def test_canvas_zips_are_ordered_by_their_files_numbers(course):
    def latest(number, text):
        course.download({f"a_1_{number}_lab2.py": text}, file=f"{number}.zip")
        return course.book.attempts.submission(course.book.attempts.of("lab2")["canvas-1"][-1].digest).files["lab2.py"]

    assert latest(20, b"A") == b"A"
    assert [latest(30, b"B"), latest(10, b"older"), latest(20, b"A"), latest(40, b"A")] == [b"B", b"B", b"B", b"A"]


def test_a_download_read_in_the_wrong_zone_is_put_right(course):
    for zone, hour in ((ZONE, 9), (UTC, 10), (None, 10), (ZONE, 9)):
        course.download(["Lab_ann_attempt_2026-03-01-10-00-00_a.py"], timezone=zone)
        assert [attempt.submitted_at.hour for attempt in course.book.attempts.of("lab2")["ann"]] == [hour]


def test_another_assignments_download_stops_before_anything_is_stored(assignment, tmp_path):
    def take(files, **options):
        (path := tmp_path / "download.zip").write_bytes(zipped(files))
        take_in(book, assignment, path, None, "", lambda: book.runs.start("ps1", "v1"), **options)

    wrong = {f"s_{number}_9{number}_mine.ipynb": OTHER for number in range(3)}
    with Gradebook(tmp_path, create=True) as book:
        with pytest.raises(WrongAssignment, match="submissions to ps2, not to ps1"):
            take(wrong)
        assert not book.students.all() and not book.mentions("ps1")
        take(wrong | {f"s_{number}_9{number}_a.ipynb": answered(assignment, "s") for number in (5, 6)})
        take({f"t_7{name[2:]}": data for name, data in wrong.items()}, force=True)
        assert len(book.attempts.of("ps1")) == 8


def test_a_new_moodle_zip_does_not_get_an_old_worksheets_time(course):
    def times(text):
        course.download({"Jörg Müller_501_assignsubmission_file/lab2.py": text}, file=f"{len(text)}.zip")
        return [a.submitted_at and a.submitted_at.day for a in course.book.attempts.of("lab2")["jmueller@uni.example"]]

    course.roster(WORKSHEET)
    assert [times(b"on time"), times(b"late"), times(b"late")] == [[1], [1, None], [1, None]]
    course.roster(WORKSHEET.replace("Monday, 2 March", "Monday, 9 March"))
    assert [times(b"late"), times(b"on time")] == [[1, 8], [1, 8]]


def test_a_repository_can_be_a_teams(course, tmp_path):
    course.roster(CANVAS)
    write(tmp_path / "clones", {"ps1-red-pandas/ps1.ipynb": b"x", "ps1-tola/ps1.ipynb": b"y"})
    with open_download(tmp_path / "clones", Sought("ps1", teams=["Red Pandas"]), course.book) as download:
        assert [attempt.student for attempt in download.attempts] == ["Red Pandas", "tola"]


def test_a_held_attempt_is_the_same_from_a_copy_of_its_zip(course):
    for file in ("first.zip", "copy.zip"):
        course.download(["ada/../a.py", "bo/b.py"], file=file)
    assert len(course.book.attempts.of("lab2")["ada"]) == 1


def test_a_name_too_long_for_this_machine_can_be_written_out(tmp_path):
    write_files(tmp_path, {"数" * 90 + ending: ending.encode() for ending in ("1.py", "2.py")})
    assert sorted(path.read_bytes() for path in tmp_path.glob("数*.py")) == [b"1.py", b"2.py"]


def test_students_own_repositories_keep_their_names(course):
    names = [f"{who}/{name}" for who in ("bo", "mary-ann", "mary-jo") for name in ("a.py", ".git/HEAD")]
    assert list(handed_in(course.download(names))) == ["bo", "mary-ann", "mary-jo"]
