"""One hash of everything but the submission that can change a score."""

from __future__ import annotations

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from autograder.course.model import Assignment
from autograder.grading.protocol import encode

_ENGINE = ("bridge", "candidate", "course", "grading", "intake", "sandbox", "testing")


@cache
def software() -> str:
    """Python, the installed packages with their versions, and the code that grades."""
    folders = [folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder)]
    packages = sorted(
        {name for folder in folders for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))}
    )
    digest = hashlib.sha256(str([sys.version_info[:3], packages]).encode())
    for path in sorted(path for part in _ENGINE for path in (Path(__file__).parents[1] / part).rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def fingerprint(assignment: Assignment) -> str:
    questions = tuple(replace(each, prompt="", model_answer="", rubric=()) for each in assignment.questions)
    graded = replace(assignment, questions=questions, alternatives=(), secret_paths=(), blank={})
    return hashlib.sha256(software().encode() + encode(graded)).hexdigest()
