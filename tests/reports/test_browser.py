import io
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

import autograder
from autograder.reports.render import render_markdown, stylesheet
from autograder.reports.render.images import SVG, image_address
from tests.reports.markup import HOSTILE_HTML, HOSTILE_SVG

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a text as a page, and returns it with everything that it logged or asked for."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    page, events = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("console", lambda message: "favicon" in message.location["url"] or events.append(message.text))
    page.on("request", lambda request: request.url.endswith("/loaded") and events.append("loaded"))

    def open_page(text):
        events.clear()
        (tmp_path / "page.html").write_text(text, encoding="utf-8")
        page.goto(text if text.startswith("data:") else f"http://127.0.0.1:{server.server_port}/page.html?{hash(text)}")
        return page, events

    yield open_page
    page.close()
    server.shutdown()
    server.server_close()


def test_the_markup_does_run_and_load_when_let_through(visit):
    assert {"ran", "loaded"} <= set(visit("".join(HOSTILE_HTML[:2]))[1])


def test_no_markup_of_a_students_runs_even_without_the_policy(visit, graded_course, tmp_path):
    feedback = autograder.feedback("lab", course=graded_course, students=["mal"], out=tmp_path).pages["mal"]
    for html in (feedback.read_text(), autograder.report("lab", course=graded_course, out=tmp_path / "r.html").html):
        html = html.replace(">centre<", ">a_question_with_a_name_that_is_wider_than_a_phone<")
        unguarded, removed = re.subn(r'<meta http-equiv="Content-Security-Policy"[^>]*>', "", html)
        assert removed == 1
        for text in (unguarded, html):
            page, events = visit(text)
            assert events == []
            assert page.locator("body > *").count() == 1
            assert page.evaluate("getComputedStyle(document.body).margin") == "0px", "the stylesheet is blocked"
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
            assert page.evaluate("[...document.querySelectorAll('img[src]')].every(image => image.naturalWidth)")


def test_the_policy_stops_what_the_sanitiser_might_miss(visit, graded_course, tmp_path):
    html = autograder.report("lab", course=graded_course, out=tmp_path / "r.html").html
    _, events = visit(html.replace("<body>", "<body>" + HOSTILE_HTML[0]))
    assert "ran" not in events
    assert "Content Security Policy" in events[0]


def test_an_svg_stays_inert_in_a_tab_of_its_own(visit):
    assert visit(image_address(SVG, HOSTILE_SVG))[1] == []


def test_a_cancelled_term_is_struck_through(visit):
    def ink(latex):
        page, _ = visit(f"<!doctype html><style>{stylesheet()}</style>{render_markdown(f'${latex}$')}")
        picture = imread(io.BytesIO(page.locator("math").screenshot()))
        return (picture[..., :3].mean(axis=2) < 0.5).sum()

    assert ink("x") + 5 < ink(r"\cancel{x}") < ink(r"\xcancel{x}")
