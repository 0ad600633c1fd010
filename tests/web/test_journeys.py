"""A student, a marker and the instructor, in Chromium against the real server."""

from fractions import Fraction

from playwright.sync_api import expect

from autograder.files import zip_bytes
from autograder.gradebook.book import Gradebook
from tests.reports.markup import HOSTILE_HTML, HOSTILE_SVG, PNG
from tests.web.pages import downloaded, file, follow, press, rows, see
from tests.web.school import HALF, HIDDEN_CHECK, RIGHT, notebook, serving, with_outputs, write_course

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,lab (7002)
    Points Possible,,,,,7.00
"Quill, Ada",31,00471,ada,A,
"Rook, Ben",32,00472,ben,A,
"Sable, Cyd",33,00473,cyd,A,
"""


def hostile_notebook():
    markup = "\n\n".join(HOSTILE_HTML)
    essay = f"Since $x+x=2x$. ![mine](attachment:a.png) ![](attachment:b.svg)\n\n{markup}"
    attachments = {"a.png": {"image/png": PNG}, "b.svg": {"image/svg+xml": HOSTILE_SVG}}
    code = f"{HALF}\nraise ValueError({HOSTILE_HTML[1]!r})"
    bundles = [{"text/html": markup}, {"image/svg+xml": HOSTILE_SVG}, {"application/javascript": "console.log('ran')"}]
    outputs = [{"output_type": "display_data", "data": bundle, "metadata": {}} for bundle in bundles]
    return with_outputs(notebook(code, essay, attachments=attachments), outputs)


def test_the_three_journeys(sign_in, tmp_path):
    course = write_course(tmp_path / "course")
    with serving(course) as (_, link):
        prof = sign_in(link)
        student_link, marker_link = set_up(prof)
        ada = sign_in(student_link)
        hand_in(ada)
        grade_a_download(prof)
        mark(sign_in(marker_link))
        override_publish_and_export(prof)
        ask_for_a_regrade(ada)
        reply(prof)
        ada.reload()
        see(ada, "You are right.")
        expect(ada.locator(".score")).to_have_text("4.5 / 7")
    with Gradebook(course) as book:
        assert {s: g.points for s, g in book.grades("lab").items()} == {"ada": Fraction(9, 2), "ben": 7, "cyd": 2}


def set_up(prof):
    see(prof, "There are no students yet")
    follow(prof, "Read a class list")
    prof.get_by_label("Class list").set_input_files(file("canvas.csv", CANVAS.encode()))
    press(prof, "Read the list")
    see(prof, "3 students")
    links = {row["student"]: row["link"] for row in rows(downloaded(prof, press, "Download links"))}
    prof.get_by_label("Name", exact=True).fill("Mo")
    press(prof, "Make a link")
    marker = prof.locator("#issued").inner_text()
    follow(prof, "Assignments")
    follow(prof, "Doubling")
    see(prof, "Nobody has handed in yet")
    press(prof, "Open to students")
    see(prof, "Students can download")
    return links["ada"], marker


def hand_in(ada):
    follow(ada, "Doubling")
    see(ada, "None yet")
    assert downloaded(ada, follow, "Download the assignment").read_bytes().startswith(b"PK")
    ada.get_by_label("Drop lab.ipynb here").set_input_files(file("<img src=loaded>.ipynb", hostile_notebook()))
    press(ada, "Hand in")
    see(ada, "Attempt 1 is handed in")
    see(ada, "1 of 1 passed. These are only the visible checks.")
    follow(ada, "Doubling")
    see(ada, "when your instructor publishes them")


def grade_a_download(prof):
    slow = f"{RIGHT}\nimport time\ntime.sleep(1)"  # so that there is progress to see
    work = {"rookben_32_901_lab.ipynb": notebook(slow, "BEN-WROTE"), "sablecyd_33_902_lab.ipynb": notebook(HALF)}
    prof.get_by_label("LMS zip").set_input_files(file("submissions.zip", zip_bytes(work)))
    press(prof, "Grade")
    expect(prof.get_by_role("progressbar")).to_be_visible()
    see(prof, "Grading finished: submissions.zip")
    expect(prof.get_by_role("img", name="Students by score")).to_be_visible()


def mark(mo):
    press(mo, "Mark essay")
    for number in range(2):
        see(mo, f"{number} / 2 marked")
        if mo.get_by_text("BEN-WROTE").count():
            mo.keyboard.press("f")
            expect(mo.get_by_label("Total")).to_have_text("3")
            mo.keyboard.press("Enter")
            continue
        assert mo.locator(".student-work math").count() and mo.locator(".student-work img[src]").count() == 3
        assert mo.evaluate("[...document.querySelectorAll('img[src]')].every(image => image.naturalWidth)")
        follow(mo, "Whole notebook")
        see(mo, "A line in the margin")
        follow(mo, "Back to marking")
        see(mo, "Model answer")
        mo.keyboard.type("212p.5")
        mo.keyboard.press("Escape")
        mo.keyboard.type("cSee 1 example")
        expect(mo.get_by_label("Total")).to_have_text("2.5")
        mo.keyboard.press("Control+Enter")
    see(mo, "Nothing is left for you to mark")


def override_publish_and_export(prof):
    follow(prof, "Cyd Sable")
    see(prof, "1470238")
    prof.get_by_label("Points", exact=True).fill("2")
    prof.get_by_label("Reason").first.fill("Nearly")
    press(prof, "Save the override")
    see(prof, "override for double: 2 out of 4")
    follow(prof, "Doubling")
    press(prof, "Publish scores")
    press(prof, "Publish")
    see(prof, "Students can now see their scores")
    follow(prof, "Export")
    see(prof, "to import in Canvas")
    expect(prof.get_by_label("to import in Canvas")).to_be_checked()
    press(prof, "Prepare the file")
    see(prof, "Your file is ready")
    grades = {row["SIS Login ID"]: row["lab (7002)"] for row in rows(downloaded(prof, follow, "Download"))}
    assert [float(grades[student]) for student in ("ada", "ben", "cyd")] == [3.5, 7, 2]


def ask_for_a_regrade(ada):
    ada.reload()
    follow(ada, "Read your feedback")
    see(ada, HIDDEN_CHECK)
    see(ada, "See 1 example")
    ada.go_back()
    ada.get_by_text("Ask for a regrade").click()
    ada.get_by_label("Question").select_option("double")
    ada.get_by_label("What do you think").fill("".join(HOSTILE_HTML[:3]))
    press(ada, "Send the request")
    see(ada, "Waiting for a reply")


def reply(prof):
    follow(prof, "Assignments")
    see(prof, "Regrade requests: 1")
    follow(prof, "Doubling")
    see(prof, "Needs you")
    follow(prof, "Ada Quill")
    see(prof, "Regrade of double")
    prof.get_by_label("Reply").fill("You are right.")
    prof.get_by_label("New points").fill("2")
    press(prof, "Send the reply")
    see(prof, "Your reply is saved")
