import shutil

import pytest

from tests.web.school import HALF, RIGHT, TELLTALE, notebook, open_school, write_course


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
