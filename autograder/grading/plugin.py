"""The pytest plugin: marks and fixtures. Under plain `pytest solutions/<name>` the student is the reference."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import pytest


@dataclass
class Subjects:
    student: Any
    reference: Any
    assignment_dir: Path
    seed: int = 0


SUBJECTS = pytest.StashKey[Subjects]()
_CURRENT_FILE = pytest.StashKey[Path]()


def seed_for(item: pytest.Item, seed: int) -> int:
    return crc32(f"{seed} {item.name}".encode())


def generator_for(item: pytest.Item, seed: int) -> Any:
    import numpy as np

    return np.random.default_rng(seed_for(item, seed))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "question(name): the question that this test belongs to")
    config.addinivalue_line("markers", "points(number): its worth, shared among its parametrized cases (default 1)")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    item.config.stash[_CURRENT_FILE] = item.path


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    """One run may cover several assignments, and each has its own session-scoped fixtures."""
    if nextitem and nextitem.path.parent != item.path.parent and "_subjects" in getattr(item, "fixturenames", ()):
        item.session._setupstate.teardown_exact(None)


@pytest.fixture(scope="session")
def _subjects(pytestconfig: pytest.Config) -> Iterator[Subjects]:
    if SUBJECTS in pytestconfig.stash:
        yield pytestconfig.stash[SUBJECTS]
        return
    from autograder.grading.standalone import subjects_near

    before = Path.cwd()
    try:
        yield subjects_near(pytestconfig.stash[_CURRENT_FILE])
    finally:
        os.chdir(before)


@pytest.fixture(scope="session")
def student(_subjects: Subjects) -> Any:
    """The submission. Its attributes are its global names."""
    return _subjects.student


@pytest.fixture(scope="session")
def reference(_subjects: Subjects) -> Any:
    """The reference solution. Visible tests have none."""
    return _subjects.reference


@pytest.fixture(scope="session")
def assignment_dir(_subjects: Subjects) -> Path:
    """The folder with the assignment's data, as released."""
    return _subjects.assignment_dir


@pytest.fixture
def rng(_subjects: Subjects, request: pytest.FixtureRequest) -> Any:
    """A NumPy generator that is the same for every student, and different for every check."""
    return generator_for(request.node, _subjects.seed)
