"""Whether this machine's CPU clock can be believed. Under gVisor it also runs while a process waits for a busy host."""

from __future__ import annotations

import os
import statistics
import sys
import time

_TRIAL_SECONDS = 0.3
_MOST_OVERHEAD = 1.5  # a true clock gives about 1.1


def may_count_waiting() -> bool:
    """A kernel that schedules its own processes says how long each has waited. gVisor leaves that to its host."""
    return sys.platform == "linux" and not os.path.exists("/proc/self/schedstat")


def is_running_fast() -> bool:
    """Whether work is being charged much more than it takes. Few of many tiny tasks wait, so the median one has not."""
    durations, charged, end = [], time.thread_time(), time.perf_counter() + _TRIAL_SECONDS
    while (started := time.perf_counter()) < end:
        sum(range(10_000))
        durations.append(time.perf_counter() - started)
    charged = time.thread_time() - charged
    return not durations or charged > _MOST_OVERHEAD * len(durations) * statistics.median(durations)
