"""Confined processes, forked from warm parents. Knows nothing about courses."""

from typing import NamedTuple


class ParentLost(Exception):
    """A warm parent, a spawner or their supervisor has gone."""


class CannotConfine(Exception):
    """The kernel refused a part of the sandbox."""


class Usage(NamedTuple):
    cpu: float
    runnable: bool
    breach: str = ""  # the limit that it has passed
