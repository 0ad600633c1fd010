"""How much of a check's time goes on the bridge itself, which must not count against the student."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic, thread_time

from autograder.bridge.policy import Cause, Permits

_REPORTING_STEP = 0.1  # seconds
_NOTICEABLE_SECONDS, _NOTICEABLE_SHARE = 0.02, 0.1


class CrossingClock:
    """For one check. `report` hears the total now and then."""

    def __init__(self, permits: Permits, report: Callable[[float], None]) -> None:
        self._permits, self._report = permits, report
        self._seconds = self._reported = self._since = 0.0
        self._first_reading: tuple[float, float] | None = None

    def start(self) -> None:
        self._since = thread_time()

    def stop(self) -> None:
        self._seconds += 2 * (thread_time() - self._since)  # the other end does as much, but may lie about it
        if self._seconds > self._reported + _REPORTING_STEP:
            self._reported = self._seconds
            self._report(self._seconds)

    def note_reading(self) -> None:
        """The test has read a clock of its own, so it may be timing the student's code and the bridge together."""
        now = monotonic()
        started, crossed = self._first_reading = self._first_reading or (now, self._seconds)
        if self._seconds - crossed > max((now - started) * _NOTICEABLE_SHARE, _NOTICEABLE_SECONDS):
            detail = "The test times calls, and much of that time was the bridge's."
            self._permits.distrust_failure(Cause.ONE_PROCESS, detail)
