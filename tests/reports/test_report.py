import ast
import re
import shutil
from fractions import Fraction

import pytest
from click.testing import CliRunner

import autograder
from autograder.cli import main
from autograder.course import load_assignment
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import ChangeKind
from autograder.reports.class_report import ReportLinks, report_page
from tests.nbgrader import build
from tests.reports.test_similarity import DISGUISED, FIRST, SECOND


def group_of(course, student, question):
    return next(g for g in autograder.groups("lab", course=course) if student in g.students and g.question == question)


def centre_of(course, student):
    with Gradebook(course) as book:
        return book.grade("lab", student).questions[0]


def test_the_same_behaviour_is_one_group_however_it_is_written(graded_course):
    groups = autograder.groups("lab", course=graded_course)
    assert (groups[0].question, groups[0].students) == ("centre", ["ben", "cy"])
    assert sorted((group.question, *group.students, group.mistake) for group in groups[1:]) == [
        ("centre", "eve", ""),
        ("centre", "mal", ""),
        ("middle", "ben", "middle_half.py"),
        ("middle", "eve", ""),
    ]
    example = groups[0].failure.example
    assert "[0, 424242]" in example.call
    assert "-424243" in example.actual
    assert "212121" in example.expected


def test_the_page_holds_groups_statistics_and_commands(graded_course):
    page = report_page("lab", course=graded_course)
    assert f"autograder group lab {group_of(graded_course, 'ben', 'centre').id} --hint" in page
    for expected in ("[0, 424242]", "SHIFT", "middle_half.py", "too small", "marked: essay", "1 held", "<svg"):
        assert expected in page


def test_in_the_web_app_the_page_has_links_and_buttons_and_no_commands(graded_course):
    links = ReportLinks(
        "/lab", "/student/{}".format, lambda question, students, id: f"/{question}/{'+'.join(students)}"
    )
    page = report_page("lab", course=graded_course, links=links)
    assert {"/lab", "/student/ben", "/student/cy", "/centre/ben+cy"} <= set(re.findall('href="(.*?)"', page))
    assert "autograder group" not in page


def test_a_group_becomes_a_mistake_that_hints_and_spoils_no_other_question(course):
    hint = 'Subtract the "mean", not \\max.'
    found = group_of(course, "ben", "centre")
    path = autograder.group("lab", found.id, course=course, hint=hint, mistake="../uses max").mistake
    assert path == course / "solutions/lab/mistakes/centre_uses_max.py"
    source = path.read_text()
    assert ast.get_docstring(ast.parse(source)) == hint
    assert "floor" in source
    assert not re.search("Ben|print", source)

    assignment = load_assignment(course, "lab")
    with autograder.Grader(assignment, jobs=1) as grader:
        assert [q.points for q in grader.grade(assignment.reference, overlay=source).questions[:2]] == [0, 2]
        theirs = {"lab.ipynb": (course / "submitted/cy/lab/lab.ipynb").read_bytes()}
        assert grader.grade(theirs).questions[0].hint == hint
    with pytest.raises(AutograderError, match="already exists"):
        autograder.group("lab", found.id, course=course, hint="Again.", mistake="uses max")


def test_a_group_gets_points_and_a_comment_as_overrides(course, monkeypatch):
    monkeypatch.chdir(course)
    with Gradebook(course) as book, book.edit("lab", why="appeal") as edit:
        edit.override("cy", Fraction(4), "centre")
    command = ["group", "lab", group_of(course, "ben", "centre").id]
    for points in ("1", "1.1"):
        result = CliRunner().invoke(
            main, [*command, "--points", points, "--reason", "close", "--comment", "Off by one."]
        )
        assert "already had: cy" in result.stdout
    ben, cy = centre_of(course, "ben"), centre_of(course, "cy")
    assert (ben.points, ben.comment, cy.points, cy.comment) == (Fraction(11, 10), "Off by one.", 4, "Off by one.")
    assert (ben.override.kind, ben.override.why) == (ChangeKind.OVERRIDE, f"close (group {command[2]})")

    assert CliRunner().invoke(main, [*command, "--clear"]).exit_code == 0
    ben, cy = centre_of(course, "ben"), centre_of(course, "cy")
    assert (ben.points, ben.comment, cy.points) == (0, "", 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": 1}, "--reason"),
        ({"points": 5, "reason": "x"}, "between 0 and 4"),
        ({"points": "nan", "reason": "x"}, "number"),
    ],
)
def test_a_bad_decision_changes_nothing(course, options, message):
    with pytest.raises(AutograderError, match=message):
        autograder.group("lab", group_of(course, "ben", "centre").id, course=course, comment="Hm.", **options)
    assert (centre_of(course, "ben").points, centre_of(course, "ben").comment) == (0, "")


def test_earlier_years_are_compared_and_no_grade_changes(course, tmp_path):
    stub = "def centre(values):\n    return values\n"
    build.write_course(tmp_path, {"2025/old/lab/lab.py": stub + FIRST + SECOND, "2025/pdf/lab/lab.pdf": "%PDF"})
    shutil.rmtree(course / "submitted")
    build.write_course(course, {"submitted/new/lab/lab.py": stub + DISGUISED})
    autograder.grade("lab", course=course)
    before = centre_of(course, "new")
    made = autograder.report("lab", course=course, earlier=[tmp_path / "2025"])
    assert [(pair.first.name, pair.second.name) for pair in made.pairs] == [("new", f"{tmp_path}/2025/old")]
    assert made.path == course / "reports/lab.html"
    assert made.path.read_text().count("<mark") > 20
    assert "2025/pdf" in made.html
    assert centre_of(course, "new") == before
    with pytest.raises(AutograderError, match="holds no submissions"):
        autograder.report("lab", course=course, earlier=[course / "reports"])
