"""The marks and fixtures that tests use."""

from __future__ import annotations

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


SUBJECTS = pytest.StashKey[Any]()  # a function that gives a context manager for the Subjects


def seed_for(name: str, seed: int) -> int:
    return crc32(f"{seed} {name}".encode())


def generator_for(item: pytest.Item, seed: int) -> Any:
    import numpy as np

    return np.random.default_rng(seed_for(item.name, seed))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "question(name): the question that this test belongs to")
    config.addinivalue_line("markers", "points(number): its worth, shared among its parametrized cases (default 1)")


@pytest.fixture(scope="session")
def _subjects(pytestconfig: pytest.Config) -> Iterator[Subjects]:
    with pytestconfig.stash[SUBJECTS]() as subjects:
        yield subjects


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
def run_script() -> Any:
    """A function that runs a student's script with arguments, standard input and files."""
    from autograder.testing.scripts import run_script

    return run_script


@pytest.fixture
def rng(_subjects: Subjects, request: pytest.FixtureRequest) -> Any:
    """A NumPy generator that is the same for every student, and different for every check."""
    return generator_for(request.node, _subjects.seed)
