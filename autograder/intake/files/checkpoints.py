"""Jupyter's checkpoints: clutter, unless one is the only copy of a student's work."""

from __future__ import annotations

import re

FOLDER = ".ipynb_checkpoints"
_CHECKPOINT = re.compile(r"((?:.*/)?)\.ipynb_checkpoints/([^/.][^/]*?)(?:-checkpoint)?(\.ipynb|\.py)")


def checkpoint_of(path: str) -> str | None:
    """The path of the notebook or script that this file is a checkpoint of, if it is one."""
    found = FOLDER in path and _CHECKPOINT.fullmatch(path)
    return "".join(found.groups()) if found else None
