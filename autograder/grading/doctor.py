"""What this machine's sandbox enforces, found by trying it."""

from __future__ import annotations

import platform
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.model import Assignment
from autograder.grading import machine
from autograder.grading.backends.stage import Stage
from autograder.sandbox import CannotConfine, ParentLost

_MIRROR_ADVICE = (
    "The sandbox keeps its root folder in /var/cache/autograder, or in the folder that AUTOGRADER_MIRRORS names. That "
    "must be on a Linux disk with room for a copy of Python's packages, which allows programs and devices. It cannot "
    "be a folder shared from macOS or Windows."
)


@dataclass
class Diagnosis:
    system: str
    workers: int
    landlock_abi: int = 0
    sandbox: str = ""  # the way of confining that is in use, in words
    as_other_users: bool = False  # whether that is the second way, with separate users
    promises: dict[str, bool] = field(default_factory=dict)  # about a student's code
    read_only_view: bool = False  # whether its reading of a file is also hidden from users of this machine
    advice: str = ""  # what to do, where it falls short

    @property
    def can_grade(self) -> bool:
        return not self.advice


def doctor(*, course: str | Path = ".") -> Diagnosis:
    """Start the sandbox, and try from inside it what a student's code must not be able to do."""
    system = f"{platform.system()} {platform.release()}, Python {platform.python_version()}"
    diagnosis = Diagnosis(system, machine.default_jobs(), advice=machine.why_no_sandbox())
    if diagnosis.advice:
        return diagnosis
    from autograder.grading.backends.warm import WarmBackend  # imports on Linux alone
    from autograder.sandbox import landlock, read_only

    diagnosis.landlock_abi, confinement = landlock.abi(), machine.choose_confinement(sandbox=True)
    assert confinement
    diagnosis.sandbox, diagnosis.as_other_users = confinement.describe(), confinement.needs_jail
    secrets = [str(Path(course, name).resolve()) for name in ("solutions", "source", "submitted", "grades.db")]
    nothing = Stage(Assignment("doctor", "doctor", (), (), {}, {}, {}), [], visible=False, seed=0)
    with closing(WarmBackend(nothing, confinement, secrets, jobs=1)) as backend:
        diagnosis.read_only_view = not confinement.needs_jail and read_only.is_possible(str(backend.scratch))
        try:
            backend.catalogue()
            with closing(backend.worker(0)) as worker:
                diagnosis.promises = backend.test_sandbox(worker)
        except CannotConfine as error:
            way_on = _MIRROR_ADVICE if confinement.needs_jail else "An outer sandbox may block it. Grade outside that."
            diagnosis.advice = f"The kernel refused the sandbox ({error}). {way_on}"
        except ParentLost:
            diagnosis.advice = f"The grader's processes did not start:\n{backend.error_output()}"
    if not all(diagnosis.promises.values()):
        diagnosis.advice = f"{machine.UNSOUND_ADVICE} {_MIRROR_ADVICE if confinement.needs_jail else ''}".strip()
    return diagnosis
