"""What runs on a Dask worker: an ordinary Grader, kept warm for the length of one run."""

from __future__ import annotations

import threading
import time
from typing import Any

from autograder.course.model import Assignment, Files
from autograder.errors import AutograderError
from autograder.examiner.messages import decode
from autograder.grading import machine
from autograder.grading.fingerprint import software
from autograder.grading.grader import Grader
from autograder.results import dump

_IDLE_SECONDS = 3600  # after which a run whose coordinator has vanished is cleared away


class _Run:
    """One coordinator's grader, which closes itself if it is left unused."""

    def __init__(self, key: str, grader: Grader) -> None:
        self.grader, self.last_used = grader.start(), time.monotonic()
        _RUNS[key] = self
        threading.Thread(target=self._expire, args=[key], daemon=True).start()

    def _expire(self, key: str) -> None:
        while key in _RUNS and (left := self.last_used + _IDLE_SECONDS - time.monotonic()) > 0:
            time.sleep(min(left, 60))
        end(key)


_RUNS: dict[str, _Run] = {}


def describe() -> tuple[list[str], str]:
    """This machine's software, and why it has no sandbox if it has none."""
    return software(), machine.why_no_sandbox()


def begin(key: str, assignment: bytes, options: dict[str, Any]) -> tuple[bytes, str]:
    """The outline, or why this worker cannot grade the assignment."""
    try:
        return dump(_Run(key, Grader(decode(assignment, Assignment), **options)).grader.outline), ""
    except AutograderError as error:
        end(key)
        return b"", str(error)


def _grader(key: str) -> Grader:
    _RUNS[key].last_used = time.monotonic()
    return _RUNS[key].grader


def grade(key: str, files: Files) -> bytes:
    return dump(_grader(key).grade(files))


def cross_check(key: str, files: Files) -> bytes:
    return dump(_grader(key).cross_check(files))


def end(key: str) -> None:
    if run := _RUNS.pop(key, None):
        run.grader.close()
