import pytest

from tests.intake.course import build


@pytest.fixture(scope="session", params=["native", "nbgrader"])
def assignment(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp(request.param), request.param)
