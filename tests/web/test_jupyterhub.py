"""The web app as a service of a real JupyterHub. The tests share one Hub, and each has its own people."""

import json
import re
import shutil
from contextlib import suppress
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
import requests
from click.testing import CliRunner
from playwright.sync_api import expect

import autograder
from autograder.cli import main
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Student
from autograder.web.store.stages import AssignmentStage, set_stage
from tests.web.hub import PROXY, running_hub
from tests.web.pages import press
from tests.web.school import CLASS, HIDDEN_CHECK, PATIENCE, RIGHT, SECRETS, eventually, notebook, write_course

pytestmark = pytest.mark.skipif(not PROXY, reason="needs JupyterHub's proxy: run `make install-proxy`")


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    with Gradebook(write_course(tmp_path_factory.mktemp("hub") / "course", ["lab", "next"]), create=True) as book:
        book.students.put([*CLASS, Student("gone", enrolled=False, on_roster=True)])
        set_stage(book, "lab", AssignmentStage.OPEN, who="test")
        yield book


@pytest.fixture(scope="module")
def hub(book):
    course = book.database.path.parent
    with running_hub(course.parent, course) as hub:
        yield hub


@pytest.fixture
def on_server_of(hub, monkeypatch, tmp_path):
    """Gives this process the environment of a student's server, and returns the token."""

    def become(user, **options):
        token = hub.token(user, **options)
        monkeypatch.setenv("JUPYTERHUB_API_TOKEN", token["token"])
        return token

    monkeypatch.setenv("AUTOGRADER_URL", hub.service)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)
    return become


def enrol(hub, user, group="ml-students"):
    hub.api("POST", f"users/{user}")
    hub.api("POST", f"groups/{group}/users", users=[user])


def command(*words):
    return CliRunner().invoke(main, words)


def test_groups_give_the_roles_and_take_them_away(hub):
    pages = {"prof": "/class/", "mo": "/marking/", "ben": "/work/"}
    browsers = {user: hub.browser(user) for user in pages}
    for user, page in pages.items():
        landed = browsers[user].get(hub.service)
        assert (landed.status_code, landed.url) == (200, hub.service + page)
        assert "Sign out" not in landed.text
    assert [browsers[user].get(f"{hub.service}/people/").status_code for user in pages] == [200, 403, 403]
    assert hub.browser("ben").get(f"{hub.service}/work/lab?a=1").url == f"{hub.service}/work/lab?a=1"
    refused = hub.browser("stranger").get(hub.service)
    assert refused.status_code == 403 and "stranger is not in this course" in refused.text

    hub.api("DELETE", "groups/ml-markers/users", users=["mo"])
    eventually(lambda: browsers["mo"].get(f"{hub.service}/marking/").status_code == 403)
    browsers["ben"].get(f"{hub.address}/hub/logout")
    assert "/hub/login" in browsers["ben"].get(f"{hub.service}/work/").url
    assert "/sign-in#" not in (hub.root / "hub.log").read_text()


def test_a_sign_in_counts_only_in_the_browser_that_began_it_and_only_once(hub):
    ben, other = hub.browser("ben"), requests.Session()
    to_hub = ben.get(f"{hub.service}/work/", allow_redirects=False).headers["Location"]
    before = ben.cookies.copy()
    back = urljoin(hub.address, ben.get(urljoin(hub.address, to_hub), allow_redirects=False).headers["Location"])
    assert {"code", "state"} <= set(parse_qs(urlsplit(back).query))
    other.get(f"{hub.service}/work/", allow_redirects=False)
    assert other.get(back).status_code == ben.get(back.replace("state=", "state=x")).status_code == 400
    assert "Ben Rook" in ben.get(back).text
    assert requests.get(back, cookies=before).status_code == 400


def test_only_a_working_token_of_a_student_hands_in(hub, book, on_server_of, monkeypatch, tmp_path):
    enrol(hub, "newcomer")
    enrol(hub, "gone")
    token = on_server_of("newcomer")
    monkeypatch.setenv("AUTOGRADER_URL", f"{hub.address}/services/stopped {hub.service}/")
    assert [each.name for each in autograder.fetch().assignments] == ["lab"]
    (tmp_path / "lab/lab.ipynb").write_bytes(notebook(RIGHT))
    shutil.copy(tmp_path / "lab/lab.ipynb", tmp_path)
    assert "not clear which of the Hub's courses" in command("submit").output
    assert "attempt 1 of newcomer" in command("submit", "lab/lab.ipynb", "--wait", "0").output

    monkeypatch.setenv("AUTOGRADER_URL", hub.service)
    hub.api("DELETE", f"users/newcomer/tokens/{token['id']}")
    eventually(lambda: "no longer works" in command("fetch", "none").output)
    for user, options, reason in [
        ("gone", {}, "gone has left"),
        ("prof", {}, "not for instructors"),
        ("ben", {"scopes": ["read:users:name!user"]}, "may not use the service ml"),
    ]:
        on_server_of(user, **options)
        refused = command("submit")
        assert refused.exit_code == 1 and reason in refused.output
    assert [len(theirs) for theirs in book.attempts.of("lab", ["newcomer", "gone", "ben"]).values()] == [1]


def type_into(cell, code):
    cell.locator(".cm-content").click()
    expect(cell).to_have_class(re.compile("jp-mod-active"))
    cell.locator(".cm-content").fill(code)


def open_notebook(context, hub, path, first_cell):
    """Opens it in JupyterLab, and types and runs its first cell, which must do no harm if it runs twice."""
    page = context.new_page()
    page.goto(f"{hub.address}/user/ada/doc/tree/{path}")
    expect(page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_attached(timeout=3000 * PATIENCE)
    cell = page.locator(".jp-CodeCell").first

    def has_run():  # the page drops a key that comes before its kernel is there
        type_into(cell, first_cell)
        page.keyboard.press("Control+Enter")
        with suppress(AssertionError):
            expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\d"), timeout=5000)
            return True

    eventually(has_run)
    return page


def run_in_lab(page, code):
    """Type into a new cell at the end of the open notebook, and run it. Returns the cell's output."""
    cells = page.locator(".jp-Notebook .jp-Cell")
    count = cells.count()
    cells.last.locator(".jp-InputPrompt").click()
    expect(cells.last).to_have_class(re.compile("jp-mod-active"))
    page.locator(".jp-Toolbar [data-command='notebook:insert-cell-below']").first.click()
    type_into(cell := cells.nth(count), code)
    page.keyboard.press("Control+Enter")
    # Its number comes after its output, and would leave the notebook unsaved again.
    expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\d"), timeout=3000 * PATIENCE)
    return cell.locator(".jp-OutputArea")


def log_in(context, address, user):
    context.set_default_timeout(3000 * PATIENCE)
    page = context.new_page()
    page.goto(address)
    page.get_by_label("Username").fill(user)
    page.get_by_label("Password").fill("any")
    press(page, "Sign in")
    return page


def test_a_student_fetches_answers_checks_and_submits_from_jupyterlab(hub, book, chromium):
    home = hub.root / "home/ada"
    home.mkdir(parents=True)
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cell = {"cell_type": "code", "metadata": {}, "source": "", "outputs": [], "execution_count": None}
    start = {"cells": [cell], "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    (home / "start.ipynb").write_text(json.dumps(start))
    with chromium.new_context(viewport={"width": 1200, "height": 3000}) as context:
        log_in(context, f"{hub.address}/hub/login?next=/hub/home", "ada").wait_for_url("**/hub/home")
        hub.api("POST", "users/ada/server")
        eventually(lambda: hub.api("GET", "users/ada")["servers"][""]["ready"])
        page = open_notebook(context, hub, "start.ipynb", "pass")
        expect(run_in_lab(page, "!autograder fetch")).to_contain_text("lab: fetched into lab")
        assert not (home / "next").exists()
        page.close()

        page = open_notebook(context, hub, "lab/lab.ipynb", RIGHT)
        expect(run_in_lab(page, "import autograder; autograder.check()")).to_contain_text("double: ok")
        page.keyboard.press("Control+s")
        eventually(lambda: "2 * x" in (home / "lab/lab.ipynb").read_text())
        expect(page.locator(".jp-mod-dirty")).to_have_count(0)
        as_ben = "import os; os.environ.update(JUPYTERHUB_USER='ben', USER='ben'); autograder.submit()"
        receipt = run_in_lab(page, as_ben)
        expect(receipt).to_contain_text("Handed in: Doubling, lab, attempt 1 of Ada Quill")
        expect(receipt).to_contain_text("double: 1 of 1 passed")
        eventually(lambda: book.grade("lab", "ada").attempt.scores)
        assert book.grade("lab", "ada").questions[0].points == 4 and not book.attempts.of("lab", ["ben"])
        address = f"{hub.service}/work/lab/attempts/{book.grade('lab', 'ada').attempt.id}/files"
        assert hub.browser("ben").get(address).status_code == 404

        with chromium.new_context() as staff:
            expect(
                log_in(staff, f"{hub.service}/class/lab", "prof").get_by_role("link", name="Ada Quill")
            ).to_be_visible()
        set_stage(book, "lab", AssignmentStage.PUBLISHED, who="test")
        expect(run_in_lab(page, "autograder.fetch()")).to_contain_text("lab: new feedback is in feedback.html")
        set_stage(book, "lab", AssignmentStage.OPEN, who="test")
    feedback = (home / "lab/feedback.html").read_text()
    assert HIDDEN_CHECK in feedback and not any(secret in feedback for secret in SECRETS)
    assert "2 * x" in (home / "lab/lab.ipynb").read_text()
