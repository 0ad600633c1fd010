"""A grader that starts only if there is something to grade."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from autograder.course.model import Assignment, Files
from autograder.errors import AutograderError
from autograder.gradebook.book import stored_outline
from autograder.grading.fingerprint import fingerprint
from autograder.results import Outline, Result

T = TypeVar("T")
V = TypeVar("V")


class AnyGrader(Protocol):
    """What a batch needs of a grader, on this machine or on a cluster."""

    @property
    def outline(self) -> Outline: ...
    def grade(self, files: Files) -> Result: ...
    def held(self, problem: str) -> Result: ...
    def map(self, function: Callable[[T], V], items: Iterable[T]) -> Iterator[tuple[T, V]]: ...


def _make_grader(assignment: Assignment, cluster: str | None, **options: Any) -> AbstractContextManager[AnyGrader]:
    if cluster:
        from autograder.grading.backends.cluster.client import ClusterGrader

        return ClusterGrader(cluster, assignment, **options)
    from autograder.grading.grader import Grader

    return Grader(assignment, **options)


def is_sound(outline: Outline) -> bool:
    """Where the reference failed a check, that may have been the machine's fault, so nothing from then is reused."""
    return not any(check.broken for question in outline.questions for check in question.checks)


class Engine:
    """One version of an assignment's tests. Its grader stays warm from first use to the end of the `with` block."""

    def __init__(
        self,
        assignment: Assignment,
        course: str | Path = ".",
        *,
        jobs: int | None = None,
        sandbox: bool = True,
        allow_unsealed: bool = False,
        secrets: Sequence[Path] = (),
        cluster: str | None = None,
    ) -> None:
        self.assignment = assignment
        self.tests = fingerprint(assignment) + "+unsealed" * allow_unsealed + "+unsandboxed" * (not sandbox)
        stored = stored_outline(course, assignment.name, self.tests)
        self.known_outline = stored if stored and is_sound(stored) else None
        limits = self.known_outline.time_limits if self.known_outline else None
        self._make = lambda: _make_grader(
            assignment,
            cluster,
            jobs=jobs,
            sandbox=sandbox,
            allow_unsealed=allow_unsealed,
            time_limits=limits,
            secrets=secrets,
        )
        self._grader: AnyGrader | None = None
        self._starting = threading.Lock()
        self._exits = ExitStack()
        self._is_stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._grader = None
        self._exits.__exit__(*exception)

    def start(self) -> AnyGrader:
        """Returns at once; the grader warms up in the background."""
        with self._starting:
            self.require_running()
            if self._grader is None:
                self._grader = self._exits.enter_context(self._make())
            return self._grader

    def stop(self) -> None:
        """For good, from any thread. Whatever is being graded is cut short."""
        with self._starting:
            self._is_stopped = True
            self.__exit__(None, None, None)

    def require_running(self) -> None:
        if self._is_stopped:
            raise AutograderError("Grading was stopped.")
