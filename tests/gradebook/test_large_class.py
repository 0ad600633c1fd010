from autograder.gradebook.model import Student
from autograder.results import Status
from tests.gradebook.records import outline, record, result

SHAPE = outline(code=6, essay=4, manual=["essay"])


def test_grades_stay_as_they_were_read_across_chunks(book):
    book.students.add_missing(["absent"])
    record(book, SHAPE, {f"s{n:03}": result(code=n % 7, essay=Status.UNANSWERED) for n in range(520)})
    grades = book.grades("lab")
    with book.edit("lab", ["s519"]) as edit:
        edit.excuse("s519")
    assert [grade.points for grade in grades.values()] == [None, *(n % 7 for n in range(520))]


def test_a_student_is_matched_without_reading_the_class_as_with_it(book):
    people = [Student("Ada", email="A@x.edu", on_roster=True), Student("ADA"), Student("Jörg", on_roster=True)]
    book.students.put([*people, Student("bo", email="shared@x.edu"), Student("cy", email="Shared@x.edu")])
    book.students.set_aliases({("username", "Al"): "Ada", ("former", "al"): "bo", ("canvas", "7"): "cy"})
    directory = book.students.directory()
    for text in ("Ada", "ada", "ADA", "a@X.edu", "shared@x.edu", "al", "AL", "7", "JÖRG", "BO", "", "%"):
        assert book.students.matches(text) == directory.matches(text)
