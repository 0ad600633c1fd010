import shutil
import threading

import pytest
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from autograder.web.store.links import UserRole, link_staff, link_students
from tests.web.pages import see
from tests.web.school import CLASS, HALF, PATIENCE, RIGHT, TELLTALE, notebook, open_school, write_course


@pytest.fixture(scope="session")
def handed_in(tmp_path_factory):
    """`lab` is open, and three of four students have uploaded and been graded. `next` is hidden."""
    course = write_course(tmp_path_factory.mktemp("web") / "course", ["lab", "next"])
    work = {"ada": (TELLTALE, "Since $x+x$ is ADA-WROTE."), "ben": (RIGHT, "BEN-WROTE"), "cyd": (HALF,)}
    with open_school(course) as school:
        school.stage("open")
        for student, answers in work.items():
            browser = school.student(student)
            browser.checks(browser.upload(notebook(*answers)).location)
        school.wait_for_grades()
    return course


@pytest.fixture
def course(handed_in, tmp_path):
    return shutil.copytree(handed_in, tmp_path / "course")


@pytest.fixture
def school(course):
    with open_school(course) as school:
        yield school


@pytest.fixture
def idle_school(school, monkeypatch):
    """It starts no grader, for tests that would not wait for one."""
    monkeypatch.setattr("autograder.web.services.previewer.Previewer.warm_up", lambda self: None)
    monkeypatch.setattr("autograder.web.services.previewer.Previewer.check", lambda self, attempt: None)
    monkeypatch.setattr("autograder.web.services.grading_queue.GradingQueue.catch_up", lambda self, uploader=None: None)
    return school


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole session, since Playwright keeps an event loop running in this thread."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def sign_in(chromium):
    """Afterwards, no page may have logged anything, broken its policy or asked for anything that a student named."""
    events = []

    def log(message):
        is_refusal = "status of 401" in message.text or "status of 409" in message.text
        # A page goes on polling after the test has stopped its server.
        has_no_server = "net::ERR_CONNECTION_" in message.text or "net::ERR_EMPTY_RESPONSE" in message.text
        if not is_refusal and not has_no_server and "favicon" not in message.location["url"]:
            events.append(message.text)

    def open_link(link, **options):
        page = chromium.new_context(viewport={"width": 375, "height": 700}, **options).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        base = link.partition("/sign-in")[0]
        page.on("console", log)
        page.on("pageerror", events.append)
        page.on("request", lambda r: (r.url.startswith(base) and "loaded" not in r.url) or events.append(r.url))
        page.goto(link)
        if "#" in link:
            see(page, "Sign out")
            assert "#" not in page.url
        return page

    yield open_link
    for context in chromium.contexts:
        context.close()
    assert events == []


@pytest.fixture
def address(school):
    """Where a browser finds the `school` fixture's app."""
    server = make_server("127.0.0.1", 0, school.app, threaded=True)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture
def visit(school, address, sign_in):
    """Opens a page in a new browser, as a student (by id), as "Prof", or as a marker (any other name)."""

    def open_as(person, path=""):
        if person in [student.id for student in CLASS]:
            token = link_students(school.book, [person], who="test")[person]
        else:
            token = link_staff(
                school.book, person, UserRole.INSTRUCTOR if person == "Prof" else UserRole.MARKER, who="test"
            )
        page = sign_in(f"{address}/sign-in#{token}", base_url=address)
        if path:
            page.goto(path)
        return page

    return open_as
