"""Limits on how often one person may do something."""

from __future__ import annotations

import math
import threading
import time
from collections import defaultdict, deque

from werkzeug.exceptions import TooManyRequests

from autograder.gradebook.times import format_duration, parse_duration


class RateLimit:
    def __init__(self, what: str, limits: dict[str, int]) -> None:
        """`limits` gives the most in each length of time, as in {"1m": 6}."""
        self._what = what
        self._limits = [(parse_duration(period).total_seconds(), most) for period, most in limits.items()]
        self._times: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=max(limits.values())))
        self._lock = threading.Lock()

    def count(self, person: str) -> None:
        """Count one more, or raise `TooManyRequests` if that would pass a limit."""
        with self._lock:
            times, now = self._times[person], time.monotonic()
            waits = [times[-most] + period - now for period, most in self._limits if len(times) >= most]
            if (wait := math.ceil(max(waits, default=0))) > 0:
                pause = format_duration(parse_duration(f"{wait}s"))
                raise TooManyRequests(
                    f"That is too many {self._what} in a row. Try again in {pause}.", retry_after=wait
                )
            times.append(now)
