"""Loads a shipped assignment's reference into this process, to hold it against independent results."""

from contextlib import chdir
from functools import cache
from pathlib import Path
from types import ModuleType

import pytest

from autograder.course import load_assignment
from autograder.course.model import Role

COURSE = Path(__file__).parents[2]


@cache
def load_reference(name):
    """A module with the names that the template's given cells and then `reference.py` define."""
    module = ModuleType(f"{name}_reference")
    given = [cell.source for cell in load_assignment(COURSE, name).templates[0].cells if cell.role is Role.GIVEN]
    path = COURSE / "solutions" / name / "reference.py"
    with chdir(COURSE / "assignments" / name):
        for source in given:
            exec(source, vars(module))
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def outside_data(name):
    """A data file that may not be shipped. Skips the test where it is absent."""
    path = COURSE.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is not on this machine")
    return path
