"""What `compare` needs of the tool that an assignment was written for."""

from __future__ import annotations

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from autograder.course.model import Assignment
from autograder.errors import AutograderError
from autograder.pysource import lexical
from autograder.results import QuestionResult, Result

# For each synthetic student, whether they solve the answer cell of this number. The others stay as they were released.
SYNTHETIC: dict[str, Callable[[int], bool]] = {
    "perfect": lambda number: True,
    "half-done": lambda number: number % 2 == 0,
    "blank": lambda number: False,
}


class Score(Struct):
    """What the other tool gave one student for one question."""

    student: str
    question: str
    points: float | None  # None where it awaits a marker, or the tool gave no result
    detail: str = ""  # whatever its `explain` needs


class OriginalGrader(ABC):
    """Runs the tool in `work`, a folder of its own, with the interpreter `python`. The course is only read."""

    title: str
    package: str

    def __init__(self, course: Path, name: str, assignment: Assignment, work: Path, python: Path) -> None:
        self.course, self.name, self.assignment, self.work, self.python = course, name, assignment, work, python

    @abstractmethod
    def release(self) -> None:
        """Copy the assignment, and have the tool make what it hands out and grades with."""

    @abstractmethod
    def write_synthetic_students(self) -> None:
        """Into `folder_of` each. They start from the tool's own release, as real students do."""

    @abstractmethod
    def grade(self, students: list[str]) -> list[Score]: ...

    @abstractmethod
    def explain(self, theirs: Score, ours: QuestionResult, result: Result) -> str:
        """The listed departure from this tool that accounts for a difference, or ""."""

    def explain_by_leniency(self, theirs: Score, ours: QuestionResult, result: Result, missed: set[str]) -> str:
        """The departures that are the same from every tool. `missed` are the names that its run found unbound."""
        if (ours.points or 0) <= (theirs.points or 0):
            return ""
        code = "\n".join(cell.master for template in self.assignment.templates for cell in template.cells)
        if missed & lexical.imports(code):
            return "tests use their own copy of an installed package, whether or not the student imported it"
        if missed and result.incidents:
            return "an answer's cell goes on after a line that fails"
        return "the notebook was repaired: " + " ".join(result.repairs) if result.repairs else ""

    def folder_of(self, student: str) -> Path:
        return self.work / "submitted" / student / self.assignment.name

    def require_installed(self) -> None:
        if self.run(["-c", f"import {self.package}"]).returncode:
            raise AutograderError(
                f"{self.python} cannot import {self.title}, which the comparison runs.",
                "Install it there, or name the Python that has it with --python.",
            )

    def run(self, arguments: list[str], seconds: float | None = None) -> subprocess.CompletedProcess[str]:
        """Run the interpreter. Its own folder comes first on the path, for the kernel and the tool's helpers."""
        path = {"PATH": f"{self.python.parent}{os.pathsep}{os.environ.get('PATH', '')}"}
        return subprocess.run(
            [str(self.python), *arguments],
            cwd=self.work,
            env=os.environ | path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=seconds,
        )

    def failure(self, step: str, run: subprocess.CompletedProcess[str]) -> AutograderError:
        log = self.work / f"{step}.log"
        log.write_text(run.stdout + run.stderr)
        causes = [line.strip() for line in run.stderr.splitlines() if "Error:" in line or "Exception:" in line]
        return AutograderError(
            f"`{self.package} {step}` failed. {''.join(causes[-1:])}".strip(),
            "With --work, its whole output is kept in that folder.",
        )
