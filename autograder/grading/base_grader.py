"""What graders on this machine and on a cluster share: their options, their lifetime, and running many at once."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import Self, TypeVar

from autograder.course.model import Assignment, Files
from autograder.errors import AutograderError
from autograder.grading.fingerprint import fingerprint
from autograder.grading.scoring import ungraded
from autograder.results import Outline, Result, Status

T = TypeVar("T")
U = TypeVar("U")


class BaseGrader(ABC):
    """Grades submissions to one assignment, from any number of threads. It alone owns the processes that do so.

    They start in the background at `with`, at `start()` or at first use, and end for good at `close()`.

    `sandbox` is True to insist on one, None to use one where the machine has it, and False to go without.
    `time_limits` are a stored outline's. `secrets` are further paths that the sandbox must prove unreadable.
    """

    def __init__(
        self,
        assignment: Assignment,
        *,
        sandbox: bool | None = True,
        allow_unsealed: bool = False,
        time_limits: Mapping[str, float] | None = None,
        secrets: Iterable[str | Path] = (),
    ) -> None:
        self.assignment, self.time_limits = assignment, time_limits or {}
        self._sandbox, self._allow_unsealed = sandbox, allow_unsealed
        self._secrets = [str(Path(path).resolve()) for path in secrets]
        self._lifetime = threading.Lock()
        self._started = self._closed = False

    @cached_property
    def tests(self) -> str:
        """Names this version of the tests. A stored result is reused only by a grader of the same version."""
        options = "+unsealed" * self._allow_unsealed + "+unsandboxed" * (self._sandbox is False)
        return fingerprint(self.assignment) + options

    def start(self) -> Self:
        """Returns at once, and warms up in the background."""
        with self._lifetime:
            self.require_open()
            if not self._started:
                self._start()
                self._started = True
        return self

    def close(self) -> None:
        """Safe from any thread. Whatever is being graded is cut short."""
        with self._lifetime:
            was_running, self._closed = self._started and not self._closed, True
            if was_running:
                self._stop()

    def require_open(self) -> None:
        if self._closed:
            raise AutograderError("Grading was stopped.")

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _stop(self) -> None: ...

    @abstractmethod
    def _threads_needed(self) -> int:
        """How many submissions must be under way to keep every worker busy."""

    @property
    @abstractmethod
    def outline(self) -> Outline:
        """The questions and checks. Waits for the reference's run, and raises if the assignment cannot be graded."""

    @abstractmethod
    def grade(self, files: Files) -> Result: ...

    @abstractmethod
    def cross_check(self, files: Files) -> dict[str, Status]:
        """Each check's status when it runs beside the code, in a sandbox of its own. The code can forge these."""

    def held(self, problem: str) -> Result:
        """The result of a submission that cannot be run at all."""
        return ungraded(self.outline, Status.HELD, problem)

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[tuple[T, U]]:
        """Call a function that grades on each item, in threads. Yields each item with its value, as they finish."""
        self.outline  # noqa: B018 - raises now rather than once for each item
        return in_threads(function, items, self._threads_needed())


def in_threads(function: Callable[[T], U], items: Iterable[T], threads: int) -> Iterator[tuple[T, U]]:
    """Each item with its value, as they finish. Only a few items are taken ahead, so memory does not grow."""
    pool, waiting = ThreadPoolExecutor(threads), iter(items)
    running: dict[Future[U], T] = {}
    finished: SimpleQueue[Future[U]] = SimpleQueue()
    try:
        while True:
            for item in islice(waiting, 4 * threads - len(running)):
                running[future := pool.submit(function, item)] = item
                future.add_done_callback(finished.put)
            if not running:
                return
            future = finished.get()
            yield running.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
