import random
import re

import pytest

from autograder.errors import AutograderError
from autograder.lms.tables.writing import table_bytes
from tests.lms.school import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, WORKSHEET, rows

USERNAMES = ["jmueller", "m_park2", "mpark", "tola"]


def ids(outcome):
    return [student.id for student in outcome.students]


@pytest.mark.parametrize("text", [CANVAS, BLACKBOARD, BRIGHTSPACE, MOODLE, WORKSHEET])
def test_each_export_gives_the_class_without_test_accounts(course, text):
    students = course.roster(text).students
    assert [student.id.partition("@")[0] for student in students] == USERNAMES
    assert (students[0].first_name, students[0].last_name) == ("Jörg", "Müller")


@pytest.mark.parametrize("seed", range(6))
def test_lists_from_different_sources_agree_in_any_order(course, seed):
    course.give({"mpark": 3, "m_park2": 4})
    for text in random.Random(seed).sample([CANVAS, BLACKBOARD, BRIGHTSPACE, MOODLE, WORKSHEET], 5):
        outcome = course.roster(text)
        assert (len(outcome.students), outcome.left, outcome.namesakes) == (4, [], [])
    assert course.points() == {"mpark": 3, "m_park2": 4}


@pytest.mark.parametrize(
    "text",
    [
        "id,first_name,last_name\n007,Ada,Byron\n",
        "```\nid,name\n---,---\n007,Ada Byron\n```\n",
        'Student,Student number\n"Byron, Ada",007\nTotal,\n',
        "Class list\n\nName;Vorname;Matrikelnummer\nByron;Ada;007\n",
        "student,name,role\n007,Ada Byron,Student\nprof,Bo Li,Teacher\n007,Ada Byron,Student\n",
        table_bytes([["Full name", "NetID"], ["Ada Byron", "007"]], ".xlsx"),
    ],
)
def test_plain_lists(course, text):
    assert [(s.id, s.first_name, s.last_name) for s in course.roster(text).students] == [("007", "Ada", "Byron")]


def test_an_unusual_column_of_ids_can_be_named(course):
    assert ids(course.roster("Kennung,Name\nab1,Ada Byron\n", id_column="Kennung")) == ["ab1"]


def test_a_lone_column_of_emails_is_not_split(course):
    assert ids(course.roster("Email\na@x.example\nb@x.example\n")) == ["a@x.example", "b@x.example"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Name\nAda Byron\n", "no header row with an ID"),
        ("id,name\n", "lists no students"),
        ("id,name\n1,Ada\n,Bo\n", "line 3: Bo has no id"),
        ("id,name\n1,Ada\n1,Bo\n", "line 3: 1 is also on line 2"),
        ("id,name\n2.04587E+11,Ada\n", "rounded an id"),
        ("username,student id\nmpark,00473\n", "ids of both m_park2 .* and mpark"),
        ("username,student id,name\ntola,999,Eve Stone\n", "another name and number"),
    ],
)
def test_a_doubtful_list_changes_nothing(course, text, cause):
    before = course.roster(CANVAS).students
    with pytest.raises(AutograderError, match=cause):
        course.roster(text)
    assert course.roster().students == before


def test_ids_that_differ_only_by_zeros_or_case_stay_apart(course):
    text = "id,name\n007,A B\n7,C D\nann,E F\nAnn,G H\n"
    course.roster(text)
    assert [(s.id, s.name) for s in course.roster(text).students] == [
        *(("007", "A B"), ("7", "C D"), ("Ann", "G H"), ("ann", "E F"))
    ]


def test_zeros_that_a_spreadsheet_dropped_make_no_new_students(course):
    course.roster("id,name\n0012,Min Park\n0013,Min Park\n")
    assert ids(course.roster("id,name\n13,Min Park\n12.0,Min Park\n")) == ["0012", "0013"]


def test_a_shared_email_identifies_nobody(course):
    text = "id,email\na,none@x.example\nb,none@x.example\n"
    course.roster(text)
    assert ids(course.roster(text)) == ["a", "b"]


def test_leaving_and_returning_keep_the_grade(course):
    course.roster(CANVAS)
    course.give({"tola": 7})
    outcome = course.roster(CANVAS.replace('"Adeyemi, Tola",34,00474,tola', '"Adeyemi, Tola",35,00475,tola2'))
    assert (outcome.left, outcome.joined, outcome.namesakes) == (["tola"], ["tola2"], [])
    assert course.roster(CANVAS).joined == ["tola"]
    assert course.points() == {"tola": 7}
    assert course.roster("id\nauditor\n", add=True).left == []


def test_a_roster_after_grading_joins_what_was_graded_under_other_ids(course):
    course.download(["parkmin_33_900_lab2.py", "parkmin_32_901_lab2.py"])
    course.grade_stored({"canvas-33": 5, "canvas-32": 6})
    course.give({"m_park2": 1, "00471": 2, "34": 3, "stranger": 4}, "lab1")
    outcome = course.roster(CANVAS)
    assert outcome.merged == {"canvas-32": "mpark", "canvas-33": "m_park2"}
    moved = [move for move in outcome.plan.moves if move.assignment == "lab2" and move.before != move.after]
    assert (moved, outcome.plan.left, outcome.plan.needs_consent) == ([], [], True)
    assert course.points() == {"m_park2": 5, "mpark": 6}
    assert course.book.students.get("mpark").name == "Min Park"
    assert {course.book.students.get(id).name: points for id, points in course.points("lab1").items()} == {
        "Min Park": 1,
        "Jörg Müller": 2,
        "Tola Adeyemi": 3,
        "": 4,
    }
    assert "Not on a class list: stranger" in outcome.notes[0]


def test_namesakes_graded_before_the_roster_are_listed_and_settled(course):
    owners = {"61": "Min Park", "62": "Min Park", "63": "Tola Adeyemi"}
    course.download([f"{number}-9 - {name} - Mar 1, 2026 900 AM/lab2.py" for number, name in owners.items()])
    course.grade_stored({"brightspace-61": 1, "brightspace-62": 2, "brightspace-63": 3})
    shown = course.run("roster", course.file(BRIGHTSPACE))
    assert shown.exit_code == 1
    assert "m_park2 or mpark" in shown.stderr
    assert "--match brightspace-61=STUDENT" in shown.stderr
    assert course.run("roster", "--match", "brightspace-61=mpark", "--match", "brightspace-62=00473").exit_code == 0
    assert course.points() == {"mpark": 1, "m_park2": 2, "tola": 3}


def test_two_listed_students_cannot_be_merged_by_a_slip(course):
    course.roster(CANVAS)
    with pytest.raises(AutograderError, match="different people"):
        course.roster(match={"mpark": "m_park2"})
    assert course.run("roster", "--match", "mpark").exit_code == 2


def test_the_printed_class_reads_back(course):
    course.roster("id,last name\na,=cmd()\n")
    printed = course.run("roster").stdout_bytes
    assert rows(printed)[1] == ["a", "'=cmd()", "", ""]
    assert course.roster(printed).students[0].last_name == "=cmd()"


def listing(letters, section=None):
    return "id,section\n" + "".join(f"{letter},{section or ''}\n" for letter in letters)


@pytest.mark.parametrize("letters", ["ab", "xyz", "axyz"])
def test_a_list_that_would_drop_most_of_the_class_is_not_stored(course, letters):
    before = course.roster(listing("abcdef")).students
    shown = course.run("roster", course.file(listing(letters)))
    assert (shown.exit_code, course.roster().students) == (1, before)
    assert "who would leave the class" in shown.stderr
    assert ids(course.roster(listing(letters), replace=True)) == list(letters)


@pytest.mark.parametrize("named", [True, False])
def test_one_sections_list_never_drops_another_section(course, named):
    course.roster(listing("abcdef", named and "A"))
    assert course.roster(listing("xyz", named and "B"), add=not named).left == []
    assert course.roster(listing("abcdeg", named and "A")).left == ["f"]
    assert course.roster(listing("axy", named and "B")).left == ["z"]  # a has changed sections
    assert course.roster(listing("abcde", named and "A")).left == ["g"]


def test_a_github_account_is_one_more_name_for_a_student(course):
    course.roster("identifier,github_username,github_id,name\nada,Ada-Codes,77,Ada Byron\nbo,,,Bo Li\n")
    assert course.book.students.aliases()["github", "Ada-Codes"] == "ada"


def test_a_class_list_can_be_shown_first_and_undone(course):
    before = course.roster(listing("abcd")).students
    call = "roster", course.file(listing("abce"))
    assert "Would no longer be in the class: d" in course.run(*call, "--dry-run").stdout
    assert not course.roster(listing("abce"), confirm=lambda plan: False).plan.is_applied
    assert course.roster().students == before
    undo = re.search(r"`autograder (undo .*)`", course.run(*call).stdout)[1]
    assert ids(course.roster()) == list("abce")
    course.run(*undo.split())
    assert course.roster().students == before
