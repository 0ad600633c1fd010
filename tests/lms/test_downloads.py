import random
from datetime import UTC, datetime

import pytest

from autograder.errors import AutograderError
from autograder.intake.files import limits
from autograder.lms.download.dates import local_time
from tests.lms.school import BLACKBOARD, BRIGHTSPACE, CANVAS, GROUP_WORKSHEET, MOODLE, WORKSHEET

GROUPS = "username,group\njmueller,Team_7\nmpark,Team_7\nm_park2,Owls\ntola,Owls\n"
PARKS = ["61-9 - Min Park - Mar 1, 2026 900 AM/lab2.py", "62-9 - Min Park - Mar 1, 2026 1000 AM/lab2.py"]


def files(download):
    return [(each.student.partition("@")[0], *each.files) for each in download.submissions]


def utc(day, hour, minute=0):
    return datetime(2026, 3, day, hour, minute, tzinfo=UTC)


@pytest.mark.parametrize("wrapper", ["", "Downloads/submissions/"])
def test_canvas(course, wrapper):
    course.roster(CANVAS)
    names = [
        *("müllerjörg_31_900_lab2-3.ipynb", "müllerjörg_31_901_run-1.csv", "parkmin_LATE_33_902_32_5_x.py"),
        *("adeyemitola_34_text.html", "studenttest_39_903_lab2.py", "newnell_77_904_32_5_lab2.py", "notes.txt"),
    ]
    download = course.download([wrapper + name for name in names])
    assert files(download) == [
        ("jmueller", "lab2.ipynb", "run-1.csv"),
        ("m_park2", "32_5_x.py"),
        ("tola", "text entry.html"),
    ]
    assert [(attempt.late, attempt.submitted_at) for attempt in download.attempts] == [
        (False, None),
        (True, None),
        (False, None),
    ]
    assert len(download.unmatched) == 2
    assert "--match canvas-77=STUDENT" in download.unmatched[1]
    notes = " ".join(download.notes)
    assert all(words in notes for words in ("no times", "late: m_park2", "test student", "tola handed in text"))


def test_canvas_keeps_both_copies_of_a_renamed_file(course):
    assert files(course.download(["a_1_8_lab2.ipynb", "a_1_9_lab2-1.ipynb"])) == [
        ("canvas-1", "lab2.ipynb", "lab2-1.ipynb")
    ]


def test_canvas_groups_reach_all_members_once_the_groups_are_known(course):
    course.roster(CANVAS)
    names = ["team_7_32_900_lab2.py", "owls_34_901_lab2.py"]
    download = course.download(names)
    assert files(download) == [("mpark", "lab2.py"), ("tola", "lab2.py")]
    assert "names only one member" in " ".join(download.notes)
    course.roster(GROUPS)
    expected = {"jmueller": "Team_7", "mpark": "Team_7", "m_park2": "Owls", "tola": "Owls"}
    assert {attempt.student: attempt.group for attempt in course.download(names).attempts} == expected
    course.roster(GROUPS.replace("tola,Owls", "tola,Team_7"))  # for later assignments
    assert {attempt.student: attempt.group for attempt in course.download(names).attempts} == expected


@pytest.mark.parametrize(
    "form", ["{}_assignsubmission_file/{}", "{}_assignsubmission_file_/{}", "{}_assignsubmission_file_{}"]
)
def test_moodle_takes_people_and_times_from_the_worksheet(course, form):
    course.roster(WORKSHEET)
    download = course.download([form.format(who, "a_1.py") for who in ("Jörg Müller_501", "Min Park_502")])
    assert files(download) == [("jmueller", "a_1.py"), ("mpark", "a_1.py")]
    assert [(a.submitted_at, a.draft) for a in download.attempts] == [(utc(1, 23, 5), False), (utc(1, 11, 30), True)]


def test_moodle_without_its_worksheet_has_no_times_and_guesses_no_namesake(course):
    course.roster(MOODLE)
    course.roster(WORKSHEET)  # of another assignment
    download = course.download([f"{who}_assignsubmission_file/a.py" for who in ("Jörg Müller_701", "Min Park_702")])
    assert [(a.student, a.submitted_at) for a in download.attempts] == [("jmueller@uni.example", None)]
    assert "--match moodle-702=STUDENT" in download.namesakes[0]
    assert "no times" in download.notes[0]


def test_a_moodle_group_is_found_by_name_and_only_in_its_own_worksheet(course):
    names = ["Team 7_603_assignsubmission_file/lab2.py"]  # the group's id is also Tola's number
    course.download(names)
    outcome = course.roster(GROUP_WORKSHEET)
    assert (outcome.merged, len(outcome.students)) == ({}, 3)
    assert course.book.attempts.of("lab2") == {}
    assert files(course.download(names)) == [("jmueller", "lab2.py"), ("mpark", "lab2.py")]
    assert len(course.book.attempts.of("lab2")) == 2
    later = course.download(names, "lab3")
    assert (later.attempts, len(later.unmatched)) == ([], 1)


def test_a_worksheet_takes_back_work_that_a_name_gave_to_the_wrong_student(course):
    course.roster("email,name\nmpark@uni.example,Min Park\n")  # before the other Min Park joined
    assert files(course.download(["Min Park_503_assignsubmission_file/a.py"])) == [("mpark", "a.py")]
    assert "Grade its zip again" in course.roster(WORKSHEET).notes[-1]
    assert course.book.attempts.of("lab2") == {}


def test_moodle_blind_marking_is_joined_up_once_names_are_revealed(course):
    course.roster(MOODLE)
    course.roster(
        "Identifier,Grade,Maximum grade,Last modified (grade)\nParticipant 502,,20,-\nParticipant 503,,20,-\n"
    )
    course.download([f"Participant_{number}_assignsubmission_file/a.py" for number in (502, 503)])
    course.grade_stored({"moodle-502": 1, "moodle-503": 2})
    course.roster(WORKSHEET)
    assert course.points() == {"mpark@uni.example": 1, "m_park2@uni.example": 2}


@pytest.mark.parametrize(("roster", "receipts"), [(True, True), (True, False), (False, True), (False, False)])
def test_blackboard_splits_title_from_username(course, roster, receipts):
    if roster:
        course.roster(BLACKBOARD + "Park,Jo,park2,00475,,,\n")
    members = {}
    for user, day in (("m_park2", 2), ("m_park2", 1), ("tola", 1)):
        start = f"Lab_2_{user}_attempt_2026-03-0{day}-10-00-00"
        members[f"{start}_day{day}.txt"] = b""
        if receipts:
            members[f"{start}.txt"] = f"Name: A (B) C ({user})\r\nComments:\nName: X (mpark)\n".encode()
    download = course.download(members)
    assert files(download) == [("m_park2", "day1.txt"), ("m_park2", "day2.txt"), ("tola", "day1.txt")]
    assert download.attempts[1].submitted_at == utc(2, 9)


def test_brightspace_orders_attempts_by_time_not_by_name(course):
    course.roster(BRIGHTSPACE)
    names = [
        "60-9 - Müller, Jörg - Mar 1, 2026 1005 AM/b - c.py",
        "60-9 - Müller, Jörg - Mar 1, 2026 905 AM/a.py",
        "62-9 - 00473 Min Park - 1 March 2026 905 AM - a - 1 March 2026 100 AM - b.py",
        "index.html",
    ]
    download = course.download(names)
    assert files(download) == [
        ("jmueller", "a.py"),
        ("jmueller", "b - c.py"),
        ("m_park2", "a - 1 March 2026 100 AM - b.py"),
    ]
    assert download.unmatched == []


def test_attempts_in_an_unknown_order_are_held(course):
    download = course.download([f"60-9 - A B - {day} lokakuuta 2026 0905/a.py" for day in (9, 10)])
    assert all("which attempt came last" in submission.problem for submission in download.submissions)


def test_without_a_zone_times_are_left_out_and_that_is_said(course):
    download = course.download(PARKS, timezone=None)
    assert [attempt.submitted_at for attempt in download.attempts] == [None, None]
    assert "--timezone" in download.notes[0]


@pytest.mark.parametrize("listed", [BRIGHTSPACE, "id,name\nmpark,Min Park\n"])
def test_a_name_that_two_bear_decides_nothing(course, listed):
    course.roster(listed)
    download = course.download(PARKS)
    assert (download.attempts, len(download.namesakes)) == ([], 2)
    course.roster(match={"brightspace-61": "mpark"})
    assert files(course.download(PARKS)) == [("mpark", "lab2.py")]


def test_a_wrong_match_can_be_put_right(course):
    course.roster(BRIGHTSPACE, match={"brightspace-61": "mpark", "brightspace-62": "m_park2"})
    course.download(PARKS)
    course.roster(match={"brightspace-61": "m_park2", "brightspace-62": "mpark"})
    assert course.book.attempts.of("lab2") == {}
    course.download(PARKS)
    times = {student: [a.submitted_at for a in theirs] for student, theirs in course.book.attempts.of("lab2").items()}
    assert times == {"m_park2": [utc(1, 8)], "mpark": [utc(1, 9)]}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["ann/lab2.py", "bo/x/y.py"], [("ann", "lab2.py"), ("bo", "x/y.py")]),
        (["all/ann.ipynb", "all/00474.zip"], [("ann", "ann.ipynb"), ("tola", "00474.zip")]),
        (["submitted/ann/lab2/a.py", "submitted/ann/lab1/a.py", "submitted/bo/lab1/a.py"], [("ann", "a.py")]),
        (["ann/lab2.py", "ann/util.py"], [("ann", "lab2.py", "util.py")]),
        (["submitted/ann/lab2/a.py"], [("ann", "a.py")]),
        (["Tola Adeyemi/a.py", "Min Park/a.py"], [("tola", "a.py")]),
    ],
)
def test_a_plain_zip_of_students(course, names, expected):
    course.roster(CANVAS)
    assert files(course.download(names)) == expected


def test_only_a_plain_zip_has_its_timestamp_believed(course):
    stamp = b"2026-03-01 08:00:00 UTC"
    assert course.download({"a/timestamp.txt": stamp, "b/x.py": b""}).submissions[0].submitted_at == utc(1, 8)
    assert course.download({"a_1_2_timestamp.txt": stamp}).submissions[0].submitted_at is None


def test_one_oversized_submission_holds_only_its_author(course, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    download = course.download({"a_1_5_x.py": b"x" * 11, "b_2_6_x.py": b"x"})
    assert [bool(submission.problem) for submission in download.submissions] == [True, False]


def test_a_zip_without_submissions_is_refused(course):
    with pytest.raises(AutograderError, match="holds no submissions"):
        course.download(["index.html"])


@pytest.mark.parametrize(
    "text",
    [
        "Dienstag, 3. März 2026, 21:05",
        "mar. 3 mars 2026, 21:05",
        "martes, 3 de marzo de 2026, 21:05",
        "2026-03-03 21:05",
    ],
)
def test_times_in_other_languages(text):
    assert local_time(text) == datetime(2026, 3, 3, 21, 5)


def test_times_that_could_be_read_two_ways_are_not_read():
    assert [local_time(text) for text in ("3/4/2026 21:05", "-", "31 February 2026, 9:00 AM")] == [None] * 3


def test_any_time_reads_back():
    rng = random.Random(0)
    for _ in range(500):
        t = datetime(2026, rng.randint(1, 12), rng.randint(1, 28), rng.randrange(24), rng.randrange(60))
        hour = t.hour % 12 or 12
        spellings = f"{t:%b} {t.day}, 2026 {hour}{t:%M %p}", f"{t:%A, %d %B %Y}, {hour}:{t:%M %p}", f"{t:%d %B %Y %H%M}"
        assert set(map(local_time, spellings)) == {t}
