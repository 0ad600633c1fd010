"""`autograder fetch`, with a personal link."""

import pytest
from click.testing import CliRunner

import autograder
from autograder.cli import main
from autograder.web.store.links import link_students
from tests.web.school import RIGHT, VISIBLE, notebook


@pytest.fixture
def home(idle_school, address, tmp_path, monkeypatch):
    """Ben's own folder. He pastes his link once, and is never asked again."""
    pasted = [f"{address}/sign-in#{link_students(idle_school.book, ['ben'], who='test')['ben']}"]
    monkeypatch.setattr("getpass.getpass", lambda prompt: pasted.pop())
    monkeypatch.setattr("autograder.web.services.assignment_cache.FRESH_SECONDS", -1)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "home").mkdir()
    monkeypatch.chdir(tmp_path / "home")
    return tmp_path / "home"


def fetch(*words):
    return CliRunner().invoke(main, ["fetch", *words])


def test_fetch_updates_what_is_untouched_and_never_overwrites_work(home, school):
    source, lab = school.course / "assignments/lab", home / "lab"
    (source / "old.csv").write_text("withdrawn later")
    assert fetch().output == "lab: fetched into lab\n"
    (lab / "lab.ipynb").write_bytes(work := notebook(RIGHT, "Mine"))
    assert fetch().output == "lab: up to date\n"

    (source / "old.csv").unlink()
    (source / "test_lab_visible.py").write_text(mended := VISIBLE + "# mended\n")
    (source / "lab.ipynb").write_bytes((source / "lab.ipynb").read_bytes().replace(b"Why does", b"How does"))
    assert fetch("-C", "lab").output.splitlines() == [
        "lab: updated test_lab_visible.py",
        "lab: your lab.ipynb was kept. Your instructor's new one is new-version/lab.ipynb",
    ]
    assert ((lab / "lab.ipynb").read_bytes(), (lab / "test_lab_visible.py").read_text()) == (work, mended)
    assert "How does" in (lab / "new-version/lab.ipynb").read_text() and not (lab / "old.csv").exists()
    assert fetch().output == "lab: up to date\n"
    assert list(autograder.submit(wait=0).receipt.files) == ["lab.ipynb"]
    assert autograder.check(folder=lab).passed

    (lab / "lab.ipynb").rename(lab / "mine.ipynb")
    assert fetch().output == "lab: updated lab.ipynb\n"
    assert (lab / "mine.ipynb").read_bytes() == work


def test_feedback_comes_only_once_published_and_a_folder_of_the_students_own_is_kept(home, school):
    (home / "lab").mkdir()
    (home / "lab/lab.ipynb").write_text("begun before the first fetch")
    assert [each.feedback for each in autograder.fetch().assignments] == [None]
    school.stage("published")
    (fetched,) = autograder.fetch().assignments
    assert "BEN-WROTE" in fetched.feedback.read_text()
    assert (home / "lab/lab.ipynb").read_text() == "begun before the first fetch"
    refused = fetch("next")
    assert (refused.exit_code, refused.output) == (1, "There is no open assignment 'next'. There are: lab.\n")


def test_another_courses_folder_is_left_alone_and_one_fault_stops_nothing_else(home, school):
    (home / "lab").mkdir()
    (home / "lab/.autograder-course").write_text("statistics")
    (home / "next").write_text("a file is in the way")
    school.stage("open", "next")
    done = autograder.fetch()
    assert [each.folder for each in done.assignments] == [home / "lab-course"]
    assert len(list((home / "lab").iterdir())) == 1 and done.problems[0].startswith("next was not fetched.")


def test_the_hubs_options_are_refused_outside_a_hub(course, monkeypatch):
    monkeypatch.chdir(course)
    for options, cause in {"--jupyterhub": "SERVICE_NAME is not set", "--hub-group=marker=ta": "needs"}.items():
        refused = CliRunner().invoke(main, ["serve", options])
        assert refused.exit_code == 2 and cause in refused.output
