"""What a bundle holds for its scripts to grade with."""

from __future__ import annotations

from msgspec import Struct

from autograder.course.model import Assignment

CONTENTS_FILE = "assignment.msgpack"


class BundleContents(Struct, frozen=True):
    """The assignment is stored as it was loaded, so nothing else of the course folder can get into a bundle."""

    assignment: Assignment  # with a limit on memory that fits the container
    container_mb: int
    allow_unsealed: bool
