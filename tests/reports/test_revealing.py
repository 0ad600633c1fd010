"""Hidden cases reach a page only when the instructor says so, and nobody can still hand in."""

import re
import zipfile
from datetime import timedelta

from click.testing import CliRunner

import autograder
from autograder.cli import main
from autograder.gradebook.book import Gradebook
from autograder.gradebook.feedback_files import remember_site_address
from autograder.gradebook.model import ChangeKind
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.revealing import embargo, store_choice
from autograder.gradebook.times import now
from autograder.lms.canvas_api.plan import page_stem
from autograder.reports.feedback_pages import FeedbackPages
from autograder.results import Counterexample, Failure, FailureKind
from autograder.web.store.stages import AssignmentStage, set_stage
from tests.reports.test_feedback import words

DAY = timedelta(days=1)


def bens_page(course, *options, exit_code=0):
    done = CliRunner().invoke(main, ["-C", str(course), "feedback", "lab", "--no-run", "--student", "ben", *options])
    assert done.exit_code == exit_code, done.output
    return words((course / "feedback/ben/lab.html").read_bytes()), done.stderr


def test_reveal_adds_each_failed_case_of_every_question_or_of_one(course, monkeypatch):
    monkeypatch.chdir(course)
    everything, one = bens_page(course, "--reveal")[0], bens_page(course, "--reveal-question", "middle")[0]
    assert re.search(r"Input middle\(\[2, 424240]\) Expected 212121(.0)? Yours gave 212120.0 Traceback", one)
    assert "424242" in everything and "424242" not in one
    assert "4242" not in bens_page(course)[0], "an option of one call is not remembered"
    assert "It has: centre, middle" in bens_page(course, "--reveal-question", "essay", exit_code=2)[1]
    with Gradebook(course) as book:
        store_choice(book, "lab", ["middle"])
    assert "424240" in bens_page(course)[0] and "4242" not in bens_page(course, "--no-reveal")[0]


def test_an_extension_granted_later_takes_the_cases_back(course, monkeypatch):
    monkeypatch.chdir(course)
    autograder.deadline("lab", due=now() - DAY, timezone="UTC", course=course)

    def canvas_name(**options):
        with FeedbackPages("lab", course=course, **options) as pages, Gradebook(course) as book:
            return page_stem(book.grade("lab", "ben"), pages)

    names = {canvas_name(), canvas_name(reveal=True)}
    assert "424240" in bens_page(course, "--reveal")[0]
    assert "write them again" in autograder.extend("lab", "cy", by="3d", reason="ill", course=course).warning
    page, said = bens_page(course, "--reveal", exit_code=1)
    assert "4242" not in page and "cy can hand in until" in said and "cy" not in page.split()
    assert len(names | {canvas_name(reveal=True)}) == 3, "Canvas must take each as a new page"
    done = CliRunner().invoke(main, ["export", "lab", "--format", "moodle-feedback", "--out", "f.zip", "--reveal"])
    assert done.exit_code == 1 and "cy can hand in until" in done.stderr and not zipfile.is_zipfile("f.zip")


# Days since the deadline, the rest of the policy, other decisions, the stage in the web app, and who can still hand in.
TIMES = {
    "no deadline": (None, {}, [], None, ""),
    "no deadline, but open": (None, {}, [], "open", "it has no deadline"),
    "no deadline, but an extension": (
        None,
        {},
        [("cy", "extension", lambda: Extension(until=now() + DAY))],
        None,
        "cy",
    ),
    "before the deadline": (-1, {}, [], "published", "the class"),
    "after it": (1, {}, [], "open", ""),
    "in the grace": (1, {"grace": 2 * DAY}, [], "published", "the class"),
    "before the cutoff": (1, {"cutoff": 2 * DAY}, [], None, "the class"),
    "publishing ends late work": (1, {"cutoff": 2 * DAY}, [], "published", ""),
    "an extension": (1, {}, [("cy", "extension", Extension(2 * DAY))], "published", "cy"),
    "one that is over": (3, {}, [("cy", "extension", Extension(2 * DAY))], None, ""),
    "its cutoff": (3, {"cutoff": 2 * DAY}, [("cy", "extension", Extension(2 * DAY))], None, "cy"),
    "of somebody excused": (1, {}, [("cy", "extension", Extension(2 * DAY)), ("cy", "excusal", True)], None, ""),
    "a later date in the LMS": (1, {}, [("cy", "due date in the LMS", lambda: now() + DAY)], None, "cy"),
    "slip days": (1, {}, [(None, "slip days", 2)], "published", "ada"),
    "slip days that are over": (3, {}, [(None, "slip days", 2)], None, ""),
    "slip days that it does not take": (1, {"slip_days": 0}, [(None, "slip days", 2)], None, ""),
    "one student's own": (3, {}, [(None, "slip days", 2), ("eve", "slip days", 2)], None, "eve"),
    "on top of an extension": (3, {}, [(None, "slip days", 2), ("cy", "extension", Extension(2 * DAY))], None, "cy"),
    "on top of a teammate's": (
        3,
        {},
        [("cy", "extension", Extension(2 * DAY)), ("eve", "slip days", 2), ("cy", "team", "A"), ("eve", "team", "A")],
        None,
        "eve",
    ),
}


def test_nothing_is_revealed_while_anybody_can_hand_in(course):
    with Gradebook(course) as book:
        for case, (days, policy, decisions, stage, who) in TIMES.items():
            with book.database.trial():
                due = None if days is None else now() - days * DAY
                book.changes.add("lab", [(None, ChangeKind.POLICY, "", Policy(due, **policy))])
                for student, kind, value in decisions:
                    entry = student, ChangeKind(kind), "", value() if callable(value) else value
                    book.changes.add("" if kind == "slip days" else "lab", [entry])
                if stage:
                    set_stage(book, "lab", AssignmentStage(stage), who="prof")
                found = embargo(book, "lab")
                assert found.reason.startswith(who) if found and who else not (found or who), (case, found)


def test_files_link_to_the_web_app_once_its_address_is_known(course):
    with Gradebook(course) as book:
        remember_site_address(book, "https://example.edu/ml/")
    page = autograder.feedback("lab", course=course, students="cy", run=False).pages["cy"].read_text()
    assert '"https://example.edu/ml/work/lab"' in page
    assert '"https://example.edu/ml/work/lab?regrade=centre#regrade"' in page


def test_a_failing_example_waits_for_the_same_moment(course):
    def page():
        example = Counterexample("middle([1])", "1.0", "0.5", Failure(FailureKind.SCALE))
        with FeedbackPages("lab", course=course, run=False, examples=lambda *_: {"middle": [example]}) as pages:
            return words(pages["ben"])

    assert "Run middle([1]) The reference gives 1.0 Yours gives 0.5" in page()
    autograder.deadline("lab", due=now() + DAY, timezone="UTC", course=course)
    assert "middle([1])" not in page() and "once nobody in the class can still hand in" in page()


def test_an_example_that_two_questions_share_is_shown_once(course):
    example = Counterexample("middle([1])", "1.0", "no result", Failure(FailureKind.TOO_SLOW), "while True:")
    shared = {"middle": [example], "centre": [example]}
    with FeedbackPages("lab", course=course, run=False, examples=lambda *_: shared) as pages:
        page = words(pages["ben"])
    assert (
        page.count("middle([1])") == page.count("Still running at while True:") == page.count("applies here too") == 1
    )
