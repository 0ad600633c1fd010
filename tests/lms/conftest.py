import pytest

from tests.lms.school import Course


@pytest.fixture
def course(tmp_path):
    course = Course(tmp_path)
    yield course
    course.book.close()
