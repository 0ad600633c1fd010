import csv
import io
from fractions import Fraction

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from autograder import export_marks, read_marks
from autograder.errors import AutograderError
from autograder.results import Status
from tests.gradebook.records import outline, record, result

LAB = outline(code=6, essay=4, manual=["essay"])


@pytest.fixture(autouse=True)
def graded(book):
    answers = {"007": '=1+1, "so"\nit leaks', "ada": "It leaks.", "blank": Status.UNANSWERED}
    record(book, LAB, {student: result(code=6, essay=answer) for student, answer in answers.items()})


@pytest.fixture
def sheet(tmp_path):
    """Exports now, and returns a function that fills cells in and reads the sheet back."""

    def export():
        rows = list(csv.DictReader(io.StringIO(export_marks("lab", course=tmp_path).decode("utf-8-sig"), newline="")))

        def hand_back(changes, who="kim", name="filled.csv", **options):
            with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows({**row, **changes.get(row["student"], {})} for row in rows)
            return read_marks("lab", tmp_path / name, who=who, course=tmp_path, **options)

        return hand_back

    return export


def points(book):
    return [grade.points for grade in book.grades("lab").values()]


def test_round_trip(book, sheet):
    hand_back = sheet()
    assert (hand_back({}).marks, hand_back({}).unmarked) == (0, 2)
    outcome = hand_back({"007": {"points": "0"}, "ada": {"points": "3.5", "comment": "Très bien"}})
    assert (outcome.marks, outcome.comments, outcome.unmarked) == (2, 1, 0)
    assert points(book) == [6, 9.5, 6]
    assert book.grade("lab", "ada").questions[1].comment == "Très bien"
    corrected = hand_back({"007": {"points": "0"}, "ada": {"points": "4", "comment": "Très bien"}}, overwrite=True)
    assert (corrected.marks, corrected.replaced[0].endswith("ada, essay: the mark was 3.5")) == (1, True)
    assert sheet()({}).marks == 0


def test_a_workbook_keeps_answers_as_text_and_is_not_overwritten_once_edited(run, tmp_path):
    run("marks", "lab", "--out", "marks.xlsx")
    rows = (
        CalamineWorkbook.from_path(tmp_path / "marks.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert rows[1][:5] == ["007", "", "essay", '=1+1, "so"\nit leaks', 4]
    assert "New marks: 0" in run("marks", "lab", "--read", "marks.xlsx")
    (tmp_path / "marks.xlsx").write_bytes(b"an afternoon's work")
    assert "will not be overwritten" in run("marks", "lab", "--out", "marks.xlsx", code=1)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("student,question,points\n007,essay,1.5\nada,essay,4\n", "utf-8"),
        ("Marks for lab\n\nStudent ID;Question;Score\r\n7;Essay;1,5\r\n;;\r\nada;essay;4,0\r\n", "cp1252"),
        ("Username\tEssay\n007\t1.5\nada\t4\nblank\t\n", "utf-16"),
    ],
)
def test_sheets_as_people_make_them(book, tmp_path, text, encoding):
    (tmp_path / "marks.csv").write_bytes(text.encode(encoding))
    read_marks("lab", tmp_path / "marks.csv", course=tmp_path)
    assert points(book) == [7.5, 10, 6]


def test_all_bad_cells_are_named_and_nothing_is_stored(book, tmp_path):
    lines = [
        "student,question,points",
        "007,essay,1",
        "007,essay,2",
        "ada,essay,40",
        "eve,essay,1",
        "ada,code,1",
        "blank,essay,B+",
    ]
    (tmp_path / "marks.csv").write_text("\n".join(lines))
    with pytest.raises(AutograderError) as caught:
        read_marks("lab", tmp_path / "marks.csv", course=tmp_path)
    causes = [
        "line 3: line 2 says",
        "line 4: 40 is not",
        "line 5: The gradebook has no",
        "line 6: code is graded",
        "line 7: points is",
    ]
    assert [cause for cause in causes if cause not in str(caught.value)] == []
    assert book.changes.log("lab") == []


def test_an_error_cell_is_not_taken_for_an_empty_one(book, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "marks.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["student", "007", "ada"])
        sheet.write_column(0, 1, ["essay", 1])
        sheet.write_formula(2, 1, "=1/0", value="#DIV/0!")
    with pytest.raises(AutograderError, match="line 3.*#DIV/0!"):
        read_marks("lab", tmp_path / "marks.xlsx", course=tmp_path)
    assert book.changes.log("lab") == []


def test_an_old_sheet_never_undoes_newer_marks(book, sheet):
    sheet()({"007": {"points": "1"}})
    kims, lees = sheet(), sheet()
    lees({"007": {"points": "2"}, "ada": {"points": "2"}}, who="lee")
    outcome = kims({"ada": {"points": "3"}, "blank": {"points": "1"}})
    assert points(book) == [8, 8, 7]
    assert len(outcome.skipped) == 1 and "lee changed its mark" in outcome.skipped[0]


@pytest.mark.parametrize("name", ["lee.csv", "filled.csv"])
def test_two_markers_copies_under_one_login_do_not_overwrite_each_other(book, sheet, name):
    hand_back = sheet()
    hand_back({"007": {"points": "1"}, "ada": {"points": "2"}})
    second = {"ada": {"points": "4"}, "blank": {"points": "1"}}
    for _ in range(2):
        assert "changed its mark to 2 (read from filled.csv)" in hand_back(second, name=name).skipped[0]
        assert points(book) == [7, 8, 7]
    assert (hand_back(second, name=name, overwrite=True).skipped, points(book)) == ([], [7, 10, 7])


def test_a_copy_saved_over_another_with_the_same_rows_is_no_correction(book, sheet):
    hand_back = sheet()
    hand_back({"007": {"points": "1"}, "ada": {"points": "2"}})
    outcome = hand_back({"007": {"points": "1"}, "ada": {"points": "4"}})
    assert (len(outcome.skipped), points(book)) == (1, [7, 8, 6])


def test_a_sheet_written_by_the_last_release_is_read_after_the_regrade(book, sheet):
    hand_back, attempt = sheet(), book.grade("lab", "ada").attempt
    regraded = result(code=6, essay="It leaks.")
    regraded.questions[1].answer_digest += "+figure"
    (number,) = book.runs.add_results(attempt.outline, [(attempt.digest, regraded)])
    book.runs.assign(book.runs.last("lab").id, [(attempt.id, number)])
    assert book.grade("lab", "ada").questions[1].answer_digest.endswith("+figure")
    assert (hand_back({"ada": {"points": "3"}}).skipped, book.grade("lab", "ada").points) == ([], 9)


def test_two_sheets_without_stamps_do_not_overwrite_each_other(book, tmp_path):
    for name, mark in [("kim.csv", 2), ("lee.csv", 3)]:
        (tmp_path / name).write_text(f"student,essay\nada,{mark}")
        outcome = read_marks("lab", tmp_path / name, course=tmp_path)
    assert (len(outcome.skipped), book.grade("lab", "ada").points) == (1, 8)


def test_going_back_to_the_exported_mark_is_not_dropped_in_silence(book, sheet):
    sheet()({"ada": {"points": "1"}})
    hand_back = sheet()
    hand_back({"ada": {"points": "2"}})
    assert "your later mark of 2 stands" in hand_back({}).skipped[0]


def test_a_mark_is_not_given_to_an_answer_that_the_marker_never_saw(book, sheet):
    sheet()({"007": {"points": "1"}})
    old = sheet()
    record(book, LAB, {"007": result(code=6, essay="new"), "ada": result(code=6, essay="new")})
    assert "the answer changed" in old({"ada": {"points": "3"}}).skipped[0]
    assert sheet()({}).marks == 0 and book.grade("lab", "007").flags
    sheet()({"007": {"points": "1"}})
    assert (points(book), book.grade("lab", "007").flags) == ([7, None, 6], ())


def test_an_untouched_row_keeps_its_rubric_items(book, sheet):
    with book.edit("lab") as edit:
        edit.mark("ada", "essay", items=[edit.rubric_item("essay", None, Fraction(1, 3), "Names it")])
    sheet()({"ada": {"comment": "More, please"}})
    assert book.grade("lab", "ada").questions[1].mark.value.items == (1,)
