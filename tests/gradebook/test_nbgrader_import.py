"""The source is written by nbgrader's own API, which also gives the expected totals."""

import shutil
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import pytest

from autograder import import_, override
from autograder.errors import AutograderError
from tests.gradebook.real_nbgrader import nbgrader_gradebook
from tests.gradebook.records import outline, record, result

pytestmark = pytest.mark.filterwarnings("ignore:Object of type <Submitted")  # from within nbgrader

SHAPE = outline("ps1", manual=["one/why", "two/why", "task"], **{"test": 2, "one/why": 3, "two/why": 1, "task": 4})
AUTOMATIC = result(**{"test": 1, "one/why": "a", "two/why": "b", "task": "c"})


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    file = tmp_path_factory.mktemp("nbgrader") / "gradebook.db"
    with nbgrader_gradebook(file) as theirs:
        theirs.add_assignment("ps1", duedate="2026-10-05 23:59:00 UTC")
        for notebook, points in [("one", 3), ("two", 1)]:
            theirs.add_notebook(notebook, "ps1")
            theirs.add_grade_cell("why", notebook, "ps1", max_score=points, cell_type="markdown")
            theirs.add_solution_cell("why", notebook, "ps1")
        theirs.add_solution_cell("answer", "one", "ps1")
        theirs.add_grade_cell("test", "one", "ps1", max_score=2, cell_type="code")
        theirs.add_task_cell("task", "two", "ps1", max_score=4, cell_type="markdown")
        theirs.add_student("007", first_name="Zoé", last_name="O'Dálaigh, Jr.", email="z@example.edu", lms_user_id="41")
        theirs.add_student("absent")
        submission = theirs.add_submission("ps1", "007", timestamp="2026-10-07 00:00:00 UTC")
        submission.extension = timedelta(days=2, hours=3)
        for cell, notebook, values in [
            ("why", "one", {"manual_score": 2.1}),
            ("why", "two", {"manual_score": 1, "extra_credit": 0.5}),
            ("task", "two", {"manual_score": 0}),
            ("test", "one", {"auto_score": 1, "extra_credit": 0.25}),
        ]:
            for name, value in values.items():
                setattr(theirs.find_grade(cell, notebook, "ps1", "007"), name, value)
        theirs.find_comment("why", "one", "ps1", "007").manual_comment = "Good"
        theirs.find_comment("answer", "one", "ps1", "007").manual_comment = "Use a loop"
        theirs.find_comment("why", "two", "ps1", "007").auto_comment = "No response."
        theirs.db.commit()
        return file, theirs.find_submission("ps1", "007").score


@pytest.fixture
def source(original, tmp_path):
    return shutil.copy(original[0], tmp_path)


@pytest.mark.parametrize("graded_first", [False, True])
def test_the_grade_equals_nbgraders(book, run, source, original, tmp_path, graded_first):
    if not graded_first:
        run("import")
    record(book, SHAPE, {"007": AUTOMATIC}, at="2026-10-07T00:00Z")
    if graded_first:
        run("import", source)
    grade = book.grade("ps1", "007")
    assert grade.points == Fraction("4.85") and float(grade.points) == pytest.approx(original[1])
    assert (grade.due, grade.late, grade.flags) == (datetime(2026, 10, 8, 2, 59, tzinfo=UTC), timedelta(), ())
    assert [question.comment for question in grade.questions] == ["", "Good", "", ""]
    assert [bool(question.mark) for question in grade.questions] == [False, True, False, True]
    assert grade.comment == "answer: Use a loop"
    assert book.students.get(book.students.find("41")).name == "Zoé O'Dálaigh, Jr."
    assert book.grade("ps1", "absent").status == "missing"
    assert (tmp_path / "gradebook.db").read_bytes() == original[0].read_bytes()
    assert [file.name for file in tmp_path.glob("gradebook*")] == ["gradebook.db"]


def test_importing_again_adds_nothing_and_replaces_no_decision(book, source, tmp_path):
    import_(course=tmp_path)
    record(book, SHAPE, {"007": AUTOMATIC})
    override("ps1", "007", 2, question="test", reason="appeal", course=tmp_path)
    again = import_(course=tmp_path)
    assert (again.added, again.kept) == ({}, ["ps1 007 test override"])
    assert book.grade("ps1", "007").questions[0].points == 2


def test_an_imported_mark_is_flagged_when_its_answer_changes(book, source, tmp_path):
    import_(course=tmp_path)
    record(book, SHAPE, {"007": AUTOMATIC})
    record(book, SHAPE, {"007": result(**{"test": 1, "one/why": "rewritten", "two/why": "b", "task": "c"})})
    assert book.grade("ps1", "007").flags == ("the answer to one/why changed after its mark",)


def test_other_files_are_refused(tmp_path):
    with pytest.raises(AutograderError, match="does not exist"):
        import_(course=tmp_path)
    (tmp_path / "gradebook.db").write_text("not a database, but long enough to be taken for one" * 9)
    with pytest.raises(AutograderError, match="cannot be read as an nbgrader gradebook"):
        import_(course=tmp_path)
    assert not (tmp_path / "grades.db").exists()
