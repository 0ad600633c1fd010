"""Writing an assignment as a Gradescope autograder."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from msgspec.structs import replace

from autograder.course import kind_of, load_assignment, register
from autograder.course.model import Files
from autograder.errors import WrongCall
from autograder.examiner.messages import encode
from autograder.files import write_file, zip_bytes
from autograder.gradescope.contents import CONTENTS_FILE, BundleContents
from autograder.gradescope.packages import our_wheel, requirements_for
from autograder.gradescope.results_file import UNFINISHED, not_graded
from autograder.gradescope.trial import (
    DEFAULT_CONTAINER_MB,
    MemoryPlan,
    plan_memory,
    require_sound,
    try_reference,
    with_memory,
)

DEFAULT_MINUTES, MOST_MINUTES = 10, 40  # Gradescope's time-out
_SCRIPTS = ("setup.sh", "run_autograder")
_SPARE_SECONDS = 30  # to stop and write results before that time-out


@dataclass
class Bundle:
    """The zip that was written, and what to set on Gradescope for it."""

    path: Path
    points: Fraction  # the autograder's, without bonuses
    by_hand: dict[str, Fraction]  # the questions that are marked on Gradescope
    memory: MemoryPlan
    minutes: int
    packages: list[str]  # that the course needs
    notes: list[str]


def bundle(
    name: str,
    out: str | Path,
    *,
    course: str | Path = ".",
    memory_mb: int = DEFAULT_CONTAINER_MB,
    minutes: int = DEFAULT_MINUTES,
    allow_unsealed: bool = False,
) -> Bundle:
    """Write the zip to upload as an assignment's autograder, after grading the reference as it will.

    `memory_mb` and `minutes` are the container's settings on Gradescope. The result says if more memory is needed.
    """
    if not 1 <= minutes <= MOST_MINUTES or memory_mb < 1:
        raise WrongCall(f"Gradescope allows from 1 to {MOST_MINUTES} minutes, and the memory must be above 0 MB.")
    course, out = Path(course), Path(out)
    name = register(course, name)
    assignment, kind = load_assignment(course, name), kind_of(course, name)
    _refuse_public_place(
        out, [kind.release_folder(), *(course / each for each in ("release", "assignments", "source"))]
    )
    trial = try_reference(assignment, allow_unsealed=allow_unsealed)
    require_sound(trial, assignment)
    memory = plan_memory(assignment, trial, memory_mb, allow_unsealed=allow_unsealed)

    requirements = requirements_for(assignment, kind.package_lists(assignment))
    if not assignment.reference:
        requirements.notes.append("No solution shows what students import. List those packages in requirements.txt.")
    packed = replace(with_memory(assignment, memory.student_mb), secret_paths=(), alternatives=())
    if memory.student_mb < assignment.settings.memory_mb:
        packed = replace(packed, usual_memory_mb=assignment.settings.memory_mb)
    files = _scripts(minutes) | dict([our_wheel()])
    files["requirements.txt"] = requirements.text()
    files[CONTENTS_FILE] = encode(BundleContents(packed, memory.container_mb, allow_unsealed))
    write_file(out, zip_bytes(files, executable=_SCRIPTS))

    questions = trial.outline.questions
    points = sum((each.max_points for each in questions if not (each.manual or each.bonus)), Fraction())
    by_hand = {each.name: each.max_points for each in questions if each.manual}
    return Bundle(
        out, points, by_hand, memory, minutes, requirements.course, [*assignment.remarks, *requirements.notes]
    )


def _refuse_public_place(out: Path, folders: list[Path]) -> None:
    for folder in folders:
        if out.resolve().is_relative_to(folder.resolve()):
            raise WrongCall(
                f"A bundle holds the hidden tests and the solution, and students get what is in {folder}.",
                "Give --out a place outside it.",
            )


def _scripts(minutes: int) -> Files:
    values = {
        "@PYTHON@": f"{sys.version_info.major}.{sys.version_info.minor}",
        "@SECONDS@": str(60 * minutes - _SPARE_SECONDS),
        "@UNFINISHED@": not_graded(UNFINISHED).encode().decode(),
    }
    files = {}
    for name in (*_SCRIPTS, "install_python.py"):
        text = (Path(__file__).with_name("scripts") / name).read_text("utf-8")  # which also mends Windows' line ends
        for mark, value in values.items():
            text = text.replace(mark, value)
        files[name] = text.encode()
    return files
