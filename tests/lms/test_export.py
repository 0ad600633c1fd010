import io
import os
import sysconfig
from datetime import UTC, datetime
from fractions import Fraction

import pytest
from python_calamine import CalamineWorkbook

import autograder
from autograder.errors import AutograderError
from autograder.gradebook.model import ChangeKind
from autograder.gradebook.policy import Policy
from autograder.lms.export.columns import choose_column
from autograder.lms.export.command import likely_format
from autograder.lms.layout import maximum
from autograder.lms.model import Column
from autograder.results import Status
from tests.gradebook.records import outline, record, result
from tests.lms.school import BLACKBOARD, BRIGHTSPACE, CANVAS, GROUP_WORKSHEET, MOODLE, WORKSHEET, rows, unzipped
from tests.nbgrader import build

PAGES = {"jmueller": b"<p>J", "mpark": b"<p>M", "m_park2": b"<p>M2", "tola": b"<p>T"}


@pytest.fixture
def graded(course):
    """Two graded, one excused and one missing."""
    course.roster(BRIGHTSPACE)
    course.give({"jmueller": 12.5, "m_park2": 0}, at="2026-03-01T12:00Z")
    with course.book.edit("lab2") as edit:
        edit.excuse("mpark")
    return course


def set_deadline(course):
    with course.book.edit("lab2") as edit:
        edit.set_policy(Policy(datetime(2026, 3, 1, tzinfo=UTC), penalty=Fraction(10)))


def test_canvas(graded):
    assert graded.export("canvas", template=graded.file(CANVAS)).data.decode().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab 2 (loops) (7002)",
        "    Points Possible,,,,,20",
        '"Müller, Jörg",31,00471,jmueller,A,12.5',
        '"Park, Min",32,00472,mpark,A,EX',
        '"Park, Min",33,00473,m_park2,B,0',
    ]


def test_moodle_worksheet_leaves_feedback_alone(graded):
    graded.roster(WORKSHEET)
    outcome = graded.export("moodle")
    assert rows(outcome.data) == [
        ["Identifier", "Full name", "Email address", "Grade", "Maximum grade", "Last modified (grade)"],
        ["Participant 501", "Jörg Müller", "jmueller@uni.example", "12.5", "20.00", "-"],
        ["Participant 503", "Min Park", "m_park2@uni.example", "0", "20.00", "-"],
    ]
    assert "Do that in Moodle for mpark" in outcome.notes[-1]


def test_moodle_gradebook(graded):
    graded.roster(MOODLE)
    assert rows(graded.export("moodle", out_of=100).data) == [
        ["First name", "Last name", "ID number", "Email address", "Assignment: Lab 2 (loops) (Real)"],
        ["Jörg", "Müller", "00471", "jmueller@uni.example", "62.5"],
        ["Min", "Park", "", "m_park2@uni.example", "0"],
    ]
    for scale in (True, None):
        with pytest.raises(AutograderError, match="--out-of"):
            graded.export("moodle", scale=scale)


def test_blackboard_is_answered_in_its_own_encoding_and_decimal_mark(graded):
    template = graded.file(BLACKBOARD.replace(",", "\t").replace("3.00", "3,00").encode("utf-16"), "grades.xls")
    data = graded.export("blackboard", template=template).data
    assert data.startswith(b"\xff\xfe")
    assert data.decode("utf-16").splitlines()[:2] == [
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Lab_2 [Total Pts: 20 Score] |82"',
        '"Müller"\t"Jörg"\t"jmueller"\t"00471"\t"12,5"',
    ]


def test_brightspace(graded):
    assert likely_format(graded.book, "lab2") == "brightspace"
    assert graded.export("brightspace", missing_zero=True).data.decode().splitlines() == [
        "OrgDefinedId,Username,Lab 2 Points Grade,End-of-Line Indicator",
        "#00471,#jmueller,12.5,#",
        "#00473,#m_park2,0,#",
        "#00474,#tola,0,#",
    ]


def test_points_are_scaled_after_the_penalty_and_only_when_asked(graded):
    set_deadline(graded)
    template = graded.file(CANVAS)
    call = "export", "--format", "canvas", "--template", template, "--column", "7001", "--replace-changed"
    refused = graded.run(*call)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "out of 20, but Lab 20 is out of 5" in refused.stderr
    assert rows(graded.run(*call, "--no-scale").stdout_bytes)[2][-1] == "10.5"
    scaled = graded.export("canvas", template=template, column="Lab 20", scale=True, replace_changed=True)
    assert rows(scaled.data)[2][-1] == "2.625"


def test_nothing_is_written_that_moodle_would_silently_skip(graded):
    with pytest.raises(AutograderError, match="--scale"):
        graded.export("moodle", template=graded.file(WORKSHEET.replace("20.00", "10.00")), scale=False)
    with graded.book.edit("lab2") as edit:
        edit.override("jmueller", Fraction(22), above_max=True)
    locked = WORKSHEET.replace('Yes,"Sunday, 1 March 2026, 9', 'No,"Sunday, 1 March 2026, 9')
    outcome = graded.export("moodle", template=graded.file(locked))
    assert [row[3] for row in rows(outcome.data)[1:]] == ["20"]
    assert "locked their grades: m_park2" in outcome.problems[0]


@pytest.mark.parametrize("status", [Status.HELD, Status.GRADER_ERROR, Status.UNMARKED])
def test_a_student_without_a_settled_grade_is_left_out_and_named(graded, status):
    graded.give({"tola": status, "stranger": 3})
    shown = graded.run("export", "--format", "brightspace", "--missing-zero")
    assert [row[1] for row in rows(shown.stdout_bytes)[1:]] == ["#jmueller", "#m_park2"]
    assert shown.exit_code == 1
    assert f"as {status}: tola" in shown.stderr
    assert "not in " in shown.stderr
    assert "stranger" in shown.stderr


@pytest.mark.parametrize(("author", "zeros"), [("Min Park", ["#tola"]), ("T. Adeyemi", [])])
def test_nobody_gets_a_zero_whose_work_may_be_unplaced(course, author, zeros):
    course.roster(BRIGHTSPACE)
    course.download([f"{who} - Mar 1, 2026 905 AM/a.py" for who in ("60-9 - Jörg Müller", f"61-9 - {author}")])
    course.grade_stored({"jmueller": 1})
    outcome = course.export("brightspace", missing_zero=True)
    assert [row[1] for row in rows(outcome.data)[2:]] == zeros
    assert "ungraded work" in outcome.problems[0]


@pytest.mark.parametrize(("text", "value"), [("1,000.00", 1000), ("20,00", 20), ("20.000", None), ("1,000", None)])
def test_a_maximum_is_never_guessed(text, value):
    assert maximum(text) == value


def test_a_text_entry_earns_no_zero(course):
    course.roster(CANVAS)
    course.download(["müllerjörg_31_900_a.py", "adeyemitola_34_text.html"])
    course.grade_stored({"jmueller": 1})
    assert [row[1] for row in rows(course.export("canvas", missing_zero=True).data)[2:]] == ["31", "32", "33"]


def test_a_template_needs_no_roster(course):
    course.download(["parkmin_LATE_33_900_lab2.py"])
    course.grade_stored({"canvas-33": 5})
    set_deadline(course)
    outcome = course.export("canvas", template=course.file(CANVAS))
    assert rows(outcome.data)[2:] == [["Park, Min", "33", "00473", "m_park2", "B", "5"]]
    assert "no time of submission" in outcome.notes[0]


def test_two_grades_for_one_row_are_not_chosen_between(course):
    course.give({"tola": 1, "00474": 2})
    outcome = course.export("canvas", template=course.file(CANVAS))
    assert (rows(outcome.data)[2:], len(outcome.problems)) == ([], 1)


def test_the_wrong_template_is_refused(graded):
    with pytest.raises(AutograderError, match="--template"):
        graded.export("canvas")
    with pytest.raises(AutograderError, match="is a Moodle gradebook, not Canvas's"):
        graded.export("canvas", template=graded.file(MOODLE))
    graded.download(["Tola Adeyemi_904_assignsubmission_file/a.py"])
    with pytest.raises(AutograderError, match="another assignment"):
        graded.export("moodle", template=graded.file(WORKSHEET))


@pytest.mark.parametrize(
    ("name", "title"),
    [("lab_02", "Lab 2: Loops"), ("lab12", "Lab 12"), ("problem_set1", "ProblemSet 1"), ("lab3", None), ("lab1", None)],
)
def test_a_column_is_chosen_only_where_one_clearly_fits(name, title):
    titles = ["Lab 1.2", "Lab 12", "Lab 2: Loops", "Lab 2 quiz", "Lab 3 (a)", "Lab 3 (b)", "ProblemSet 1"]
    columns = [Column(each, each) for each in titles]
    if title:
        assert choose_column(columns, [name], "", "f.csv", "--column").title == title
    else:
        with pytest.raises(AutograderError, match="Name one with --column"):
            choose_column(columns, [name], "", "f.csv", "--column")


def test_scores_are_empty_where_nothing_was_graded(graded):
    record(graded.book, outline("lab1", code=2, essay=1, manual=["essay"]), {"tola": result(code=2, essay="words")})
    shown = graded.run("export", "--format", "scores")
    table = rows(shown.stdout_bytes)
    assert shown.exit_code == 0
    assert table[0] == ["student", "assignment", "question", "points", "max_points", "status", "final_points"]
    assert ["tola", "lab1", "essay", "", "1", "unmarked", ""] in table
    assert [(row[3], row[5]) for row in table[-4:]] == [
        ("12.5", "passed"),
        ("0", "failed"),
        ("", "excused"),
        ("", "missing"),
    ]


def test_the_term_as_a_workbook_keeps_text_as_text(graded):
    graded.roster("id,last name,first name\n007,=1+1,Eve\n", add=True)
    graded.give({"007": 1, "tola": Status.HELD}, "lab1")
    data = graded.export("wide", None, out=graded.path / "term.xlsx").path.read_bytes()
    table = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert table[:2] == [
        ["student", "last_name", "first_name", "email", "lab1", "lab2"],
        ["007", "=1+1", "Eve", "", 1, ""],
    ]
    assert [row[4:] for row in table[2:]] == [["", 12.5], ["", 0], ["", "excused"], ["held", ""]]
    assert b"<f>" not in unzipped(data)["xl/worksheets/sheet1.xml"]


def test_one_assignment_wide_shows_its_questions(graded):
    set_deadline(graded)
    assert [row[4:] for row in rows(graded.export("wide").data)[:2]] == [
        *(["lab2/code", "late_penalty", "lab2"], ["12.5", "2", "10.5"])
    ]


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")
def test_the_nbgrader_format_equals_nbgraders_own(course, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # nbgrader runs alembic
    api = pytest.importorskip("nbgrader.api")
    from nbgrader.plugins.export import CsvExportPlugin

    with api.Gradebook("sqlite://") as theirs:
        theirs.add_assignment("lab2", duedate="2026-03-01 00:00:00")
        theirs.add_notebook("n", "lab2")
        theirs.add_grade_cell("code", "n", "lab2", max_score=20, cell_type="code")
        for id in "ab":
            theirs.add_student(id, first_name="Al", last_name="Bo", email=f"{id}@x.example")
        theirs.add_submission("lab2", "a", timestamp="2026-03-01 12:00:00").notebooks[0].late_submission_penalty = 2
        theirs.find_grade("code", "n", "lab2", "a").auto_score = 12.5
        theirs.db.commit()
        CsvExportPlugin(to=str(course.path / "theirs.csv")).export(theirs)
    course.roster("id,name,email\na,Al Bo,a@x.example\nb,Al Bo,b@x.example\n")
    course.give({"a": 12.5}, at="2026-03-01T12:00Z")
    set_deadline(course)
    expected = (course.path / "theirs.csv").read_bytes().replace(b".0", b"")
    assert rows(course.export("nbgrader").data) == rows(expected)


def test_the_template_is_never_overwritten(graded):
    template = graded.file(CANVAS)
    shown = graded.run("export", "lab2", "--format", "canvas", "--template", template, "--out", template)
    assert (shown.exit_code, template.read_bytes()) == (1, CANVAS.encode())


def test_moodle_feedback_goes_to_each_graded_participant(graded):
    graded.roster(WORKSHEET.replace("Jörg Müller", ".Jörg_Müller"))
    assert unzipped(graded.export("moodle-feedback", pages=PAGES).data) == {
        "Jörg Müller_501_assignsubmission_file_/feedback.html": b"<p>J",
        "Min Park_503_assignsubmission_file_/feedback.html": b"<p>M2",
    }


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace_feedback_lies_beside_the_attempt_that_counts(course, joint):
    course.roster(BRIGHTSPACE)
    course.roster("username,group\nmpark,Owls\ntola,Owls\n", add=True)
    first, last = (f"60-9 - Jörg Müller - Mar {day}, 2026 905 AM{joint}" for day in (1, 2))
    owls = f"8-9 - Owls - Mar 1, 2026 905 AM{joint}"
    course.download({f"{last}a.py": b"1", f"{first}a.py": b"2", f"{owls}a.py": b"3", "index.html": b"index"})
    course.grade_stored({"jmueller": 1, "mpark": 2, "tola": 2})
    expected = {f"{last}feedback.html": b"<p>J", "index.html": b"index"}
    assert unzipped(course.export("brightspace-feedback", pages=PAGES).data) == expected | {
        f"{owls}feedback.html": b"<p>M"
    }
    with course.book.edit("lab2") as edit:
        edit.override("mpark", Fraction(1))
    outcome = course.export("brightspace-feedback", pages=PAGES)
    assert (unzipped(outcome.data), len(outcome.problems)) == (expected, 1)


def test_the_default_export_has_the_final_points(graded):
    set_deadline(graded)
    graded.give({"tola": 4})
    with graded.book.edit("lab2") as edit:
        edit.override("tola", Fraction())
    assert {row[0]: (row[3], row[-1]) for row in rows(graded.export("scores").data)[1:]} == {
        "jmueller": ("12.5", "10.5"),
        "m_park2": ("0", "0"),
        "mpark": ("", ""),
        "tola": ("4", "0"),
    }


def test_nobody_gets_a_zero_while_their_extension_runs(graded):
    set_deadline(graded)
    autograder.extend("lab2", "tola", until="2999-01-01 00:00Z", reason="ill", course=graded.path)
    outcome = graded.export("brightspace", missing_zero=True)
    assert [row[1] for row in rows(outcome.data)[1:]] == ["#jmueller", "#m_park2"]
    assert "still have time to hand in: tola" in outcome.notes[0]


def test_canvas_gets_no_title_that_it_takes_for_a_total_and_keeps_its_excusals(graded):
    template = graded.file(CANVAS.replace("Lab 20", "Final Grade Project"))
    table = rows(graded.export("canvas", template=template, column="7001", scale=True, replace_changed=True).data)
    assert [row[-1] for row in table] == ["Final-Grade Project (7001)", "5", "3.125", "EX"]


def test_each_sections_export_is_answered(course):
    header, section_a, section_b = (CANVAS.splitlines(True)[part] for part in (slice(3), slice(3, 5), slice(5, 7)))
    for section in (section_a, section_b, section_b):
        course.roster("".join(header + section))
    course.give({"jmueller": 1, "tola": 2})
    outcome = course.export("canvas")
    assert ({row[3]: row[-1] for row in rows(outcome.data)[2:]}, outcome.problems) == (
        {"jmueller": "1", "tola": "2"},
        [],
    )


@pytest.mark.parametrize("first", ["moodle", "moodle-feedback"])
def test_moodle_takes_a_second_upload_from_one_worksheet(graded, first):
    """Moodle skips a row whose grade changed over a minute after the time in its last column."""
    graded.roster(WORKSHEET)
    graded.export(first, pages=PAGES)
    uploaded = datetime.now(UTC).replace(microsecond=0)
    graded.give({"jmueller": 15})
    untold = graded.export("moodle")
    assert (rows(untold.data)[1][-1], "Moodle will skip" in untold.problems[0]) == ("-", True)
    changed, same = rows(graded.export("moodle", replace_changed=True).data)[1:]
    assert (changed[3], datetime.fromisoformat(changed[-1]) >= uploaded) == ("15", True)
    assert (same[-1] == "-") == (first == "moodle")
    graded.roster(WORKSHEET.replace(",-,Hi", ',"9 March 2026, 9:00 AM",Hi'))
    assert rows(graded.export("moodle").data)[1][-1] == "9 March 2026, 9:00 AM"


def test_moodle_feedback_for_a_group_goes_under_the_groups_number(course):
    course.roster(GROUP_WORKSHEET)
    course.download(["Team 7_603_assignsubmission_file/a.py", "Owls_601_assignsubmission_file/a.py"])
    students = ["jmueller@uni.example", "mpark@uni.example", "tola@uni.example"]
    course.grade_stored(dict(zip(students, (1, 1, 2), strict=True)))
    assert unzipped(course.export("moodle-feedback", pages={s: s.encode()[:4] for s in students}).data) == {
        "Team 7_603_assignsubmission_file_/feedback.html": b"jmue",
        "Owls_601_assignsubmission_file_/feedback.html": b"tola",
    }


def test_results_of_earlier_tests_do_not_go_out(graded):
    graded.give({"jmueller": 9}, tests="v2")  # a regrade that never reached m_park2
    assert {row[0]: (row[3], row[-1]) for row in rows(graded.export("scores").data)[1:3]} == {
        "jmueller": ("9", "9"),
        "m_park2": ("", ""),
    }
    outcome = graded.export("brightspace", missing_zero=True)
    assert [row[1] for row in rows(outcome.data)[1:]] == ["#jmueller", "#tola"]
    assert "graded with earlier tests: m_park2" in outcome.problems[0]


def test_teams_and_slip_days_are_honoured_and_shown(graded):
    set_deadline(graded)
    autograder.slip_days(2, course=graded.path)
    with graded.book.edit("lab2") as edit:
        for student in ("jmueller", "tola"):
            edit.record(student, ChangeKind.TEAM, "", "Owls")
    header, first, *_, last = rows(graded.export("wide").data)
    assert header[5:] == ["team", "slip_days_used", "late_penalty", "lab2"]
    assert first[5:] == last[5:] == ["Owls", "1", "0", "12.5"]
    assert [row[-1] for row in rows(graded.export("wide", None).data)] == ["slip_days_used", "1", "0", "0", "1"]
    assert rows(graded.export("brightspace").data)[-1][1:3] == ["#tola", "12.5"]


def worksheet_with(status="Submitted for grading", due="-"):
    return (
        "Identifier,Full name,Email address,Status,Due date,Grade,Maximum grade,Last modified (submission),"
        "Last modified (grade)\n"
        f'Participant 501,Al Bo,al@uni.example,"{status}","{due}",,20,"1 March 2026, 9:00 PM",-\n'
    )


@pytest.mark.parametrize("read_by", ["roster first", "roster later", "template"])
@pytest.mark.parametrize(
    ("granted", "expected"),
    [
        ({"status": "Submitted for grading - Extension granted until: Sunday, 1 March 2026, 9:00 PM - "}, [["15"]]),
        ({"status": "Zur Bewertung abgegeben - Verlängerung bis: Montag, 2. März 2026, 08:00"}, [["15"]]),
        ({"due": "Monday, 2 March 2026, 12:00 AM"}, [["15"]]),
        ({"due": "Sunday, 1 March 2026, 8:30 PM"}, [["13"]]),
        ({"status": "Submitted for grading - 2 days 3 hours late"}, [["13"]]),
        ({"due": "3/2/2026 0:00"}, []),
    ],
)
def test_an_extension_in_moodle_counts_here(course, granted, expected, read_by):
    course.roster(worksheet_with(**granted if read_by == "roster first" else {}))
    set_deadline(course)
    course.download(["Al Bo_501_assignsubmission_file/a.py"])
    course.grade_stored({"al@uni.example": 15})
    if read_by == "roster later":
        course.roster(worksheet_with(**granted))
    if read_by != "template":
        assert course.points() == {"al@uni.example": 15 if expected == [["15"]] else 13}
    outcome = course.export(
        "moodle", template=course.file(worksheet_with(**granted)) if read_by == "template" else None
    )
    assert ([row[3:4] for row in rows(outcome.data)[1:]], bool(outcome.problems)) == (expected, not expected)


def test_a_worksheet_follows_its_assignment_to_a_new_name(graded):
    graded.roster(WORKSHEET, assignment="lab2")
    build.write_course(graded.path, {"source/loops/loops.ipynb": [build.text("Loops")]})
    autograder.rename("lab2", "loops", course=graded.path)
    assert [row[3] for row in rows(graded.export("moodle", "loops").data)[1:]] == ["12.5", "0"]
