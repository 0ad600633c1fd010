"""Confined processes, forked from warm parents. Knows nothing about courses.

supervisor (parent.py)
  warm parent (server.py)    has imported what its children need
    monitor (monitor.py)     one for each worker: measures the child, and answers its system calls
      spawner (server.py)    forks one child at a time, and never sees anything of theirs
        child                confined (confinement.py), runs one job
"""

from typing import NamedTuple

MEGABYTE = 1 << 20


class ParentLost(Exception):
    """A warm parent, a monitor, a spawner or their supervisor has gone."""


class CannotConfine(Exception):
    """The kernel refused a part of the sandbox."""


class Limits(NamedTuple):
    """For a process together with all its descendants."""

    memory: int  # bytes, beyond what its warm parent holds
    disk: int
    tasks: int  # processes and threads


class Usage(NamedTuple):
    """What a process and its descendants have used."""

    cpu: float  # seconds
    queued: float  # seconds spent waiting for a free core
    runnable: bool  # some thread is running, or would be on an idle machine
    breach: str = ""  # the limit that it has passed, as in "used more than..."
    trusted_cpu: float = 0  # the part of `cpu` that went on processes without a student's code
