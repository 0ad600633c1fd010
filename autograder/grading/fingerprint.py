"""One hash of everything but the submission that can change a score."""

from __future__ import annotations

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from autograder.course.model import Assignment
from autograder.examiner.messages import encode
from autograder.grading.machine import extra_packages

_ENGINE = ("bridge", "candidate", "course", "examiner", "grading", "intake", "pysource", "sandbox", "testing")


@cache
def software() -> list[str]:
    """Python, the installed packages with their versions, and the code that grades."""
    # Not all of sys.path, which grows with what has been imported.
    folders = [*(path for path in sys.path if path.endswith("-packages")), *extra_packages([])]
    names = {name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder)}
    code = hashlib.sha256()
    for path in sorted(path for part in _ENGINE for path in (Path(__file__).parents[1] / part).rglob("*.py")):
        code.update(path.read_bytes())
    packages = sorted(name.rpartition(".")[0] for name in names if name.endswith(".dist-info"))
    return [f"python-{sys.version.split()[0]}", f"engine-{code.hexdigest()[:16]}", *packages]


def fingerprint(assignment: Assignment) -> str:
    questions = tuple(replace(each, prompt="", model_answer="", rubric=()) for each in assignment.questions)
    graded = replace(assignment, questions=questions, alternatives=(), secret_paths=(), blank={}, neighbours={})
    return hashlib.sha256(encode([software(), graded])).hexdigest()
