import shutil

import pytest

import autograder
from tests.reports import classroom


@pytest.fixture(scope="session", params=["native", "nbgrader"])
def graded_course(request, tmp_path_factory):
    """Graded once by the real grader. Tests that change anything use `course`."""
    root, is_nbgrader = tmp_path_factory.mktemp(request.param), request.param == "nbgrader"
    (classroom.write_nbgrader if is_nbgrader else classroom.write_native)(root)
    autograder.grade("lab", course=classroom.hand_in(root, is_nbgrader))
    return root


@pytest.fixture
def course(graded_course, tmp_path):
    return shutil.copytree(graded_course, tmp_path / "course")
