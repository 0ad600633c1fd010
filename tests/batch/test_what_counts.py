"""Which work counts, from the files on disk to the final points."""

import shutil
import zipfile

import pytest

import autograder
from autograder.errors import WrongAssignment
from autograder.gradebook.model import Standing
from tests.batch.lab import HALF, RIGHT, WRONG, hand_in, notebook, write, write_course
from tests.intake.course import zipped
from tests.nbgrader import build

BLANK = notebook("def double(x):\n    raise NotImplementedError")


@pytest.fixture
def lab(tmp_path):
    hand_in(write_course(tmp_path), ada=RIGHT, bob=HALF, cy=WRONG)
    return tmp_path


def download(lab, name, **students):
    """A Blackboard zip. Each student has a list of (day of March, file name, text)."""
    files = {
        f"Lab_{student}_attempt_2026-03-0{day}-10-00-00_{file}": text
        for student, attempts in students.items()
        for day, file, text in attempts
    }
    (lab / name).write_bytes(zipped(files))
    return lab / name


def outcome(summary):
    return {s: g.points if g.status is Standing.GRADED else str(g.status) for s, g in summary.grades.items()}


@pytest.mark.parametrize("count", ["latest", "best"])
def test_repeats_and_empty_attempts_neither_count_nor_use_the_limit(lab, count):
    autograder.deadline("lab", course=lab, due="2026-03-02", timezone="UTC", penalty=10, attempts=2, count=count)
    good, half = ("lab.ipynb", notebook(RIGHT)), ("lab.ipynb", notebook(HALF))
    pdf, blank, damaged = ("lab.pdf", "%PDF"), ("lab.ipynb", BLANK), ("lab.ipynb", notebook(RIGHT)[:200])
    first = {"again": [(1, *good)], "pdf": [(1, *good)], "blank": [(1, *good)], "cut": [(1, *half)]}
    autograder.grade("lab", download(lab, "first.zip", **first), course=lab)
    second = {"again": [(5, *good)], "pdf": [(2, *pdf)], "blank": [(2, *blank)], "cut": [(2, *damaged)]}
    second |= {"slow": [(1, *pdf), (2, *blank), (3, *damaged), (4, *good)], "never": [(1, *pdf), (2, *blank)]}
    summary = autograder.grade("lab", download(lab, "second.zip", **second), course=lab)
    assert outcome(summary) == {
        "again": 4,
        "pdf": 4,
        "blank": 4,
        "cut": "held",
        "slow": pytest.approx(2.8),
        "never": "held",
    }
    assert "nothing to grade" in summary.grades["pdf"].flags[0]


def test_a_file_sent_by_hand_stays_when_the_folder_is_graded_again(lab):
    write(lab / "submitted/bob/lab/timestamp.txt", "2026-03-01 10:00:00 UTC")
    write(lab / "submitted/bob/lab/Timestamp.txt", "2020-01-01 10:00:00 UTC")
    assert autograder.grade("lab", course=lab).grades["bob"].attempt.submitted_at.year == 2026
    for student in ("bob", "cy"):
        write(lab / f"mail/{student}.ipynb.txt", notebook(RIGHT))
    autograder.grade("lab", lab / "mail", course=lab)
    assert outcome(autograder.grade("lab", course=lab)) == {"ada": 4, "bob": 4, "cy": 4}
    moved = autograder.grade("lab", (lab / "submitted").rename(lab / "moved"), course=lab)
    assert outcome(moved) == {"ada": 4, "bob": 4, "cy": 4}
    assert "The files of bob and cy here were stored before" in moved.notes[0]


def test_another_assignments_download_needs_force(lab):
    other = build.notebook(
        [build.text("Halve the number that you are given."), build.answer("def halve(x): ...", "halve")]
    )
    write(lab / "assignments/two/two.ipynb", other)
    write(lab / "assignments/two/assignment.toml", "")
    path = download(lab, "two.zip", ada=[(1, "two.ipynb", other)], bob=[(1, "mine.ipynb", other)])
    with pytest.raises(WrongAssignment, match="autograder grade two"):
        autograder.grade("lab", path, course=lab)
    assert outcome(autograder.grade("lab", path, course=lab, force=True)) == {"ada": "held", "bob": "held"}


@pytest.mark.parametrize("packed", [False, True])
def test_a_checkpoint_matters_only_where_it_has_the_only_answers(lab, packed):
    saved = ".ipynb_checkpoints/{}-checkpoint.ipynb".format
    files = {"ada/lab.ipynb": BLANK, f"ada/{saved('lab')}": notebook(RIGHT), "cy.ipynb": BLANK, "di.ipynb": BLANK}
    files |= {"bob/lab.ipynb": notebook(RIGHT), f"bob/{saved('lab')}": notebook(WRONG), saved("di"): notebook(RIGHT)}
    for name, text in files.items():
        write(lab / "all" / name, text)
    (lab / "all.zip").write_bytes(zipped(files))
    summary = autograder.grade("lab", lab / ("all.zip" if packed else "all"), course=lab)
    assert outcome(summary) == {"ada": "held", "bob": 4, "cy": 0, "di": "held"}
    assert not autograder.review("lab", student="ada", pick=saved("lab"), course=lab).groups[0].students[1:]
    summary = autograder.grade("lab", lab / ("all" if packed else "all.zip"), course=lab)
    assert (outcome(summary)["ada"], summary.grades["bob"].attempts) == (4, 1)


def test_going_back_to_earlier_files_is_held_but_an_old_download_changes_nothing(lab):
    def points(name, day=0, **students):
        if students:
            with zipfile.ZipFile(lab / name, "w") as archive:
                for student, code in students.items():
                    archive.writestr(zipfile.ZipInfo(f"{student}/lab.ipynb", (2026, 3, day, 0, 0, 0)), notebook(code))
        return outcome(autograder.grade("lab", lab / name, course=lab))

    points("first.zip", 1, ada=RIGHT, bob=WRONG, cy=RIGHT)
    points("second.zip", 2, ada=WRONG, bob=WRONG, cy=RIGHT)
    later = points("mailed.zip", 2, bob=RIGHT)
    shutil.copy(lab / "first.zip", lab / "copy.zip")
    assert points("copy.zip") == later == {"ada": 0, "bob": 4, "cy": 4}
    assert points("third.zip", 3, ada=RIGHT, bob=WRONG, cy=RIGHT) == points("third.zip") == later | {"ada": "held"}
    autograder.review("lab", student="ada", pick="lab.ipynb", course=lab)
    assert points("third.zip") == points("second.zip") == later | {"ada": 4}


def test_folders_that_bear_the_assignments_former_name_are_read_as_before(lab):
    write(lab / "submitted/bob/lab/timestamp.txt", "2026-03-01 10:00:00 UTC")
    before = autograder.grade("lab", course=lab).grades
    for part in ("assignments", "solutions"):
        (lab / part / "lab").rename(lab / part / "week1")
    after = autograder.grade("week1", course=lab).grades
    assert {s: (g.attempt.id, g.attempts) for s, g in after.items()} == {
        s: (g.attempt.id, 1) for s, g in before.items()
    }
