"""The interface of a backend, which launches the processes that run jobs, and of its workers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from autograder.course.model import Files
from autograder.examiner.messages import Calibration, Catalogue, Job
from autograder.grading.backends.stage import Stage
from autograder.sandbox import Usage
from autograder.sandbox.folder import Folder, remove


class WorkerKind(NamedTuple):
    """What a worker does once, where it can, so that none of its jobs need."""

    packages: tuple[str, ...] = ()  # to load, beyond the reference's
    shows: bool = False  # its jobs run notebooks for their outputs, so it draws those of the opening cells


FOR_GRADING = WorkerKind()


class Worker(ABC):
    """Runs one job at a time, each in fresh processes. The supervisor drives it."""

    folder: Folder  # where the student's code runs

    @abstractmethod
    def start(self, job: Job, files: Files | None) -> None:
        """Lay the student's files in a clean folder first, or with None carry on in the folder as it is."""

    @abstractmethod
    def wait(self, seconds: float) -> bool:
        """Wait at most this long, and return whether the examiner is done."""

    @abstractmethod
    def journal(self, offset: int) -> bytes:
        """The events that the examiner has written, from this byte on."""

    @abstractmethod
    def usage(self) -> Usage:
        """What the job's processes have used so far."""

    @abstractmethod
    def interrupt(self) -> bool:
        """Raise KeyboardInterrupt in the student's code. Returns False where that cannot be done."""

    @abstractmethod
    def end(self) -> str:
        """Kill whatever is left, and say how the student's process ended."""

    @abstractmethod
    def dismiss(self) -> None:
        """Safe from any thread: make the current job end soon."""

    @abstractmethod
    def close(self) -> None: ...


class Backend(ABC):
    """Launches workers for one assignment. Call `catalogue` first, and `adopt` after the reference's run."""

    sealed: bool  # whether the tests and the student's code run in separate processes

    def __init__(self, stage: Stage, scratch: Path) -> None:
        self.stage, self.scratch = stage, scratch
        try:
            stage.write(scratch / "stage")
        except OSError:
            remove(scratch)
            raise

    @abstractmethod
    def catalogue(self) -> Catalogue:
        """Have an examiner collect the tests."""

    @abstractmethod
    def adopt(self, calibration: Calibration, candidate_modules: list[str]) -> None:
        """Workers started from now on go by the reference's run, and have its modules imported."""

    @abstractmethod
    def worker(self, number: int, kind: WorkerKind = FOR_GRADING) -> Worker:
        """Start a worker. No two that are open at once have the same number."""

    def test_sandbox(self, worker: Worker) -> dict[str, bool]:
        """Each promise about a student's code, and whether it held when tried. Empty where there is no sandbox."""
        return {}

    def error_output(self) -> str:
        """The end of what the backend's own processes wrote to stderr."""
        logs = (log.read_text(errors="replace")[-2000:].strip() for log in self.scratch.glob("*.log"))
        return "\n".join(filter(None, logs))

    def dismiss(self) -> None:  # noqa: B027
        """Safe from any thread: make whatever waits for the backend fail soon."""

    def close(self) -> None:
        remove(self.scratch)
