"""The four rules that every form follows, and signing in and out, in Chromium."""

from playwright.sync_api import expect

import autograder
from autograder.web.store.links import holder, working_links
from autograder.web.store.regrades import regrades_of
from tests.web.pages import downloaded, file, follow, lacks, press, rows, see, send_twice, unfold
from tests.web.school import RIGHT, notebook


def override(page, question, points, comment=""):
    form = page.locator("form", has_text="Save the override")
    form.get_by_label("Question").select_option(label=question)
    for label, text in {"Points": points, "Reason": "PRIVATE-REASON", "Comment": comment}.items():
        form.get_by_label(label).first.fill(text)
    press(page, "Save the override")


def test_the_message_comes_from_what_changed(idle_school, visit):
    prof, book = visit("Prof", "/class/lab/student?id=cyd"), idle_school.book
    override(prof, "The total", "0", "Copied")
    see(prof, "The override of the total is saved. The grade goes from 1 to 0.")
    override(prof, "The total", "0", "Copied")
    see(prof, "Nothing changed")

    stale = prof.context.new_page()
    stale.goto(prof.url)
    press(prof, "Withdraw the override of the total")
    see(prof, "The override of the total is withdrawn. The grade goes from 0 to 1.")
    assert (book.grade("lab", "cyd").points, book.grade("lab", "cyd").comment) == (1, "")
    press(stale, "Withdraw the override of the total")
    see(stale, "Nothing changed")

    override(prof, "double", "", "Only a comment")
    press(prof, "Withdraw the comment on double")
    see(prof, "The comment on double is withdrawn. The grade is still 1.")
    assert book.grade("lab", "cyd").questions[0].comment == ""


def test_links_survive_a_reload_a_double_click_and_a_namesake(idle_school, visit):
    prof, book = visit("Prof", "/people/"), idle_school.book
    prof.get_by_label("Name", exact=True).fill("Mo")
    send_twice(prof, "Make a link")
    link = prof.locator("#issued").inner_text()
    prof.reload()
    expect(prof.locator("#issued")).to_have_text(link)

    prof.get_by_label("Name", exact=True).fill("mo")
    press(prof, "Make a link")
    see(prof, "Mo already has a link")
    assert holder(book, link.partition("#")[2]).name == "Mo"
    press(prof, "New link for Mo")
    expect(prof.locator("#issued")).not_to_have_text(link)
    assert holder(book, link.partition("#")[2]) is None

    (row,) = rows(downloaded(prof, send_twice, "Download links"))
    assert holder(book, row["link"].partition("#")[2]).student == "dov"
    prof.reload()
    assert rows(downloaded(prof, follow, "links.csv")) == [row]

    before = working_links(book)
    prof.get_by_label("Mail-merge file").select_option("everyone")
    press(prof, "Download links")
    see(prof, "4 students will be signed out")
    press(prof, "Cancel")
    see(prof, "Cancelled")
    assert working_links(book) == before


def test_a_form_sent_twice_acts_once_and_reports_success(idle_school, visit):
    school = idle_school
    mo = visit("Mo", f"/marking/lab/answers/{school.attempts('ada')[0].id}?q=essay")
    mo.keyboard.press("1")
    send_twice(mo, "Save")
    see(mo, "BEN-WROTE")
    lacks(mo, "Not saved")
    assert len([change for change in school.book.changes.log("lab", ["ada"]) if change.kind == "mark"]) == 1

    dov = visit("dov", "/work/lab")
    dov.get_by_label("Drop lab.ipynb here").set_input_files(file("lab.ipynb", notebook(RIGHT)))
    send_twice(dov, "Hand in")
    see(dov, "Attempt 1 is handed in")
    lacks(dov, "same as your last upload")

    prof = visit("Prof", "/class/lab")
    press(prof, "Publish scores")
    see(prof, "Not done yet")
    send_twice(prof, "Publish")
    see(prof, "Students can now see their scores")

    cyd = visit("cyd", "/work/lab")
    unfold(cyd, "Ask for a regrade").get_by_label("Question").select_option("double")
    cyd.get_by_label("What do you think").fill("Squares are fine")
    send_twice(cyd, "Send the request")
    see(cyd, "Your request was sent")
    assert len(regrades_of(school.book, "lab")) == 1


def test_a_refused_form_keeps_what_was_typed_even_without_scripts(idle_school, visit, chromium):
    signed_in = visit("Prof").context
    state = {"storage_state": signed_in.storage_state(), "base_url": signed_in.pages[0].url}
    prof = chromium.new_context(java_script_enabled=False, **state).new_page()
    prof.goto("/class/lab/student?id=cyd")
    override(prof, "The total", "99", "A long comment")
    expect(prof.get_by_role("alert")).to_contain_text("99 is not between 0 and 7")
    expect(prof.get_by_label("Question")).to_have_value("")
    expect(prof.get_by_label("Comment for the student")).to_have_value("A long comment")
    expect(prof.get_by_label("Reason").last).to_have_value("")  # in another form

    prof.goto("/class/lab")
    unfold(prof, "Deadline").get_by_label("Time zone").fill("Mars")
    prof.get_by_label("Late penalty").fill("12")
    press(prof, "Save the deadline")
    expect(prof.get_by_role("alert")).to_contain_text("not a time zone")
    expect(prof.get_by_label("Late penalty")).to_be_visible()
    expect(prof.get_by_label("Late penalty")).to_have_value("12")


def test_leaving_a_page_keeps_a_draft_which_overwrites_nothing_unseen(idle_school, visit):
    school, path = idle_school, f"/marking/lab/answers/{idle_school.attempts('ada')[0].id}?q=essay"
    mo = visit("Mo", path)
    mo.keyboard.type("2cHalf done")
    for link in ("Whole notebook", "Edit the rubric"):
        follow(mo, link)
        follow(mo, "Back to marking")
        see(mo, "This is your unsaved draft")
        expect(mo.get_by_label("Gives an example")).to_be_checked()
        expect(mo.get_by_label("Comment")).to_have_value("Half done")
        expect(mo.get_by_label("Total")).to_have_text("1")

    nia = visit("Nia", path)
    nia.keyboard.press("f")
    press(nia, "Save")
    see(nia, "BEN-WROTE")
    mo.reload()
    press(mo, "Save")
    see(mo, "Nia got to it first")
    expect(mo.get_by_label("Comment")).to_have_value("Half done")
    assert school.book.grade("lab", "ada").questions[1].points == 3
    mo.reload()
    press(mo, "Discard it")
    expect(mo.get_by_label("Comment")).to_have_value("")

    prof = visit("Prof", "/class/lab/student?id=cyd")
    override(prof, "double", "2")
    see(prof, "The override of double is saved")
    prof.reload()
    lacks(prof, "This is your unsaved draft")
    prof.get_by_label("Reason").first.fill("Unsent")
    press(prof, "Sign out")
    see(prof, "Your personal link")
    assert prof.evaluate("localStorage.length") == 0


def test_signing_out_ends_the_session_for_a_copied_cookie_and_a_hand_in_says_so(idle_school, visit, chromium, address):
    dov = visit("dov", "/work/lab")
    copy = chromium.new_context(storage_state=dov.context.storage_state()).new_page()
    copy.goto(f"{address}/work/lab")
    copy.get_by_label("Drop lab.ipynb here").set_input_files(file("lab.ipynb", notebook(RIGHT)))
    press(dov, "Sign out")
    see(dov, "Your personal link")
    press(copy, "Hand in")
    see(copy, "Your work was not handed in, because you are signed out")
    assert autograder.history("lab", "dov", course=idle_school.course).grade.attempts == 0
