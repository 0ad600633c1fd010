import pytest

from autograder.course.model import Role
from autograder.intake import read_work
from tests.intake.cases import FILES
from tests.intake.course import SETUP, WHY, Copy
from tests.intake.running import assert_well_formed, failures, written


@pytest.mark.parametrize("case", FILES)
def test_honest_work_passes_every_test(assignment, case):
    work = read_work(assignment, FILES[case](Copy(assignment)))
    assert failures(assignment, work) == []
    assert WHY in written(work)
    assert_well_formed(assignment, work)
    first, *code = [cell for cell in work.notebooks[0].cells if cell.kind == "code"]
    assert (first.source, first.edited) == (SETUP, False)
    assert not any("assert" in cell.source for cell in code if cell.role is not Role.TEST)
