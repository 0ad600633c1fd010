"""The plugin for plain pytest. Under `pytest solutions/<name>`, the `student` fixture is the reference."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path

import pytest

from autograder.examiner.pytests.plugin import SUBJECTS, Subjects

pytest_plugins = ["autograder.examiner.pytests.plugin"]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    item.config.stash[SUBJECTS] = partial(_subjects_near, item.path)


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    """One run may cover several assignments, and each has its own session-scoped fixtures."""
    if nextitem and nextitem.path.parent != item.path.parent and "_subjects" in getattr(item, "fixturenames", ()):
        item.session._setupstate.teardown_exact(None)


@contextmanager
def _subjects_near(test_file: Path) -> Iterator[Subjects]:
    """It changes to the assignment's folder, where the code expects its data."""
    # Imported here, since every run of pytest in this environment loads this plugin.
    from autograder.candidate.shell import Shell
    from autograder.course.native.load import assignment_near
    from autograder.grading.script import Script
    from autograder.intake import read_work

    assignment, home = assignment_near(test_file)
    sys.path.insert(0, str(home))
    cells = Script(read_work(assignment, assignment.reference or assignment.blank).notebooks[0]).cells
    student, reference = Shell(), Shell()
    with chdir(home):
        for shell in (student, reference):
            shell.run_all(cells, seed=0)
        yield Subjects(student.module, reference.module, home)
