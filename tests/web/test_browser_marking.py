"""A marker's jobs, in Chromium."""

import base64
import io
import json

from matplotlib.image import imsave
from playwright.sync_api import expect

from autograder.gradebook.model import Student
from autograder.web.services.assignment_cache import AssignmentCache
from autograder.web.store.marking import claimed
from tests.nbgrader import build
from tests.web.pages import follow, lacks, press, see
from tests.web.school import RIGHT, notebook, with_outputs

LIST = "/marking/lab?q=essay"


def page_of(school, student):
    return f"/marking/lab/answers/{school.attempts(student)[-1].id}?q=essay"


def essay(school, student):
    return school.book.grade("lab", student).questions[1]


def hand_in(school, work):
    school.book.students.put(Student(id) for id in work if not school.book.students.get(id))
    for student, content in work.items():
        school.student(student).upload(content)
    school.wait_for_grades()


def shown(data):
    return {"output_type": "display_data", "data": data, "metadata": {}}


def test_a_slip_in_the_points_is_refused_and_a_claim_ends_with_its_save(idle_school, visit):
    school = idle_school
    mo = visit("Mo", page_of(school, "ada"))
    assert claimed(school.book, "lab", "essay") == {"ada": "Mo"}
    mo.keyboard.type("1p25")
    expect(mo.get_by_label("Total")).to_have_text("27")
    mo.keyboard.press("Enter")
    see(mo, "make 27, which is not between 0 and 3")
    expect(mo.get_by_label("Says why")).to_be_checked()
    assert essay(school, "ada").points is None
    mo.get_by_label("Other points").fill("0.25")
    press(mo, "Save")
    see(mo, "BEN-WROTE")
    assert (essay(school, "ada").points, claimed(school.book, "lab", "essay")) == (2.25, {"ben": "Mo"})
    press(mo, "Sign out")
    see(mo, "Your personal link")
    assert claimed(school.book, "lab", "essay") == {}


def test_the_rubric_is_edited_in_one_form_shown_first_and_undone(idle_school, visit):
    school = idle_school
    with school.book.edit("lab", who="Mo") as edit:
        edit.mark("ada", "essay", None, [1, 2])
    mo = visit("Mo", LIST)
    mo.get_by_label("Item 1", exact=True).fill("Says why $x+x=2x$")
    mo.get_by_label("Points of item 1").fill("1.5")
    mo.get_by_label("Points of item 2").fill("0.5")
    mo.get_by_label("A new item").fill("Too long")
    mo.get_by_label("Points of the new item").fill("-1")
    press(mo, "Save the rubric")
    expect(mo.locator(".moves tbody tr")).to_contain_text(["Answer"])
    lacks(mo, "Quill")
    assert essay(school, "ada").points == 3
    press(mo, "Apply")
    see(mo, "The rubric is saved")
    assert essay(school, "ada").points == 2
    AssignmentCache(school.course, "lab", school.book).reload()  # as after a restart
    mo.goto(page_of(school, "ben"))
    assert mo.locator(".rubric label").count() == 3 and mo.locator(".rubric math").count() == 1

    mo.goto(LIST)
    mo.get_by_label("Remove item 2").check()
    press(mo, "Save the rubric")
    press(mo, "Apply")
    see(mo, "The rubric is saved")
    assert essay(school, "ada").points == 1.5
    press(mo, "Undo")
    press(mo, "Undo it")
    see(mo, "is undone")
    assert essay(school, "ada").points == 2


def test_answers_are_shown_for_what_they_are_found_again_and_marked_once_if_identical(school, visit):
    mo = visit("Mo", LIST)
    numbers = {text: mo.locator("tr", has_text=text).get_by_role("link").inner_text() for text in ("ADA-", "BEN-")}
    with school.book.edit("lab", who="Mo") as edit:
        edit.mark("ada", "essay", None, [1])
    imsave(tall := io.BytesIO(), [[row] * 300 for row in range(1500)])
    outputs = [
        shown({"application/vnd.plotly.v1+json": {"data": []}, "text/html": "<div><script></script></div>"}),
        shown({"image/png": base64.b64encode(tall.getvalue()).decode()}),
    ]
    astray = json.loads(notebook(RIGHT))
    astray["cells"].insert(0, build.text("Some thoughts on quite another matter."))
    work = {twin: notebook(f"{RIGHT}  # {twin}", "The same words.") for twin in ("eve", "fay", "gus")}
    work["ada"] = with_outputs(notebook(RIGHT, r"Rewritten: $$ a = b \\ c = d $$ $\cancel{x}$"), outputs)
    hand_in(school, work | {"dov": json.dumps(astray).encode()})

    mo.goto(page_of(school, "dov"))
    see(mo, "Written elsewhere in the notebook")
    expect(mo.locator(".elsewhere")).to_contain_text("quite another matter")
    see(mo, "Run it for its figures")

    mo.goto(page_of(school, "ada"))
    expect(mo.locator(".earlier")).to_contain_text("ADA-WROTE")
    first, second = (mo.locator("math mi", has_text=letter).first.bounding_box() for letter in "ac")
    assert second["y"] >= first["y"] + first["height"]
    figure = mo.locator(".student-work img.figure").first
    assert figure.bounding_box()["height"] < 400
    figure.click()
    assert mo.locator("dialog img").bounding_box()["height"] >= 1500
    mo.keyboard.press("Escape")
    follow(mo, "Whole notebook")
    see(mo, "Plotly")

    mo.goto(page_of(school, "eve"))
    see(mo, "Give the same to 2 identical answers")
    mo.keyboard.type("2acA searchable remark")
    press(mo, "Save")
    see(mo, "The mark was saved for 3 identical answers")
    assert [essay(school, student).points for student in ("eve", "fay", "gus", "ben")] == [1, 1, 1, None]

    mo.goto(page_of(school, "ben"))
    for text in ("The same words.", "Rewritten"):
        mo.keyboard.press("b")
        see(mo, text)

    mo.goto(LIST)
    for text, number in {"Rewritten": numbers["ADA-"], "BEN-": numbers["BEN-"]}.items():
        expect(mo.locator("tr", has_text=text).get_by_role("link")).to_have_text(number)
    mo.get_by_label("Search the answers").fill("searchable")
    expect(mo.locator("#answers tr:visible")).to_have_count(3)
