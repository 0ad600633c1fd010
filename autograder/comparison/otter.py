"""Otter's side of a comparison. It gets a copy of the assignment without any setting that could upload something."""

from __future__ import annotations

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from autograder.authoring.mutants import first_mutant
from autograder.comparison.original import SYNTHETIC, OriginalGrader, Score
from autograder.course.model import Files, Role
from autograder.course.notebooks import ANSWER_TAG, RawCell, read_document
from autograder.course.otter import markers
from autograder.course.otter.archive import CONFIG_FILE, read_members
from autograder.course.otter.config import GradingConfig, MasterConfig
from autograder.course.otter.handout import HandoutCell, cell_json, notebook_bytes
from autograder.course.otter.kind import OtterKind
from autograder.course.otter.load import read_source
from autograder.course.otter.master import read_settings
from autograder.course.otter.release import student_files
from autograder.errors import UnclearSubmission, WrongCall
from autograder.files import zip_bytes
from autograder.intake.files.archives import expand
from autograder.results import QuestionResult, Result
from autograder.sandbox.folder import write_files

_SECONDS_FOR_EACH_STUDENT = 600  # Otter sets no limit of its own
_OWN_NAME = re.compile(rb"""otter\.Notebook\(\\?["']([\w -][\w. -]*\.ipynb)""")  # in a notebook's JSON
_NUMPY_2_SCALAR = re.compile(r"Got:\s+.*\bnp\.(True_|False_|float\d|u?int\d|str_)")
# A synthetic slip can ask for all of the machine's memory, and Otter would give it. The kernel inherits this limit.
_RUN_WITH_4_GB = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))
runpy.run_module("otter", run_name="__main__")
"""


def _for_grading(table: Any) -> dict[str, Any]:
    """Only the settings that change scores: no token, course id or plugin."""
    kept = set(GradingConfig.__struct_fields__) - {"plugins"}
    return {key: value for key, value in table.items() if key in kept} if isinstance(table, dict) else {}


class Otter(OriginalGrader):
    """A score's `detail` is Otter's report on that question."""

    title, package = "Otter", "otter"
    _launch = ("-m", "otter")

    def release(self) -> None:
        self._path = OtterKind(self.course).path_of(self.name)
        self._source = read_source(self._path, self.course / "solutions" / self.assignment.name)
        if self._path.suffix.lower() == ".zip":
            members = read_members(self._path)
            members[CONFIG_FILE] = json.dumps(_for_grading(json.loads(members.get(CONFIG_FILE, b"{}")))).encode()
            write_files(self.work / "dist" / "autograder", {"autograder.zip": zip_bytes(members)})
            return
        source = self._source
        solved = {name: self.assignment.reference[name] for name in source.handed_in}
        write_files(
            self.work / "master", source.files | source.graders_files | solved | {self._path.name: self._master()}
        )
        run = self.run(["-m", "otter", "assign", f"master/{self._path.name}", "dist", "--no-pdfs", "--no-run-tests"])
        if run.returncode:
            raise self.failure("assign", run)

    def _master(self) -> bytes:
        """The master with one cell of settings, and with today's markers, since Otter no longer reads the older."""
        cells, source = markers.read_cells(self._path), self._source
        table = read_settings(self._path, cells)
        kept = set(MasterConfig.__struct_fields__) - {"config_file", "plugins"}
        settings = {key: value for key, value in table.items() if key in kept}
        settings |= {"files": list(source.files), "generate": _for_grading(table.get("generate")) or True}
        settings["autograder_files"] = [name for name in source.graders_files if name not in source.files]
        settings["name"] = source.config.assignment_name  # without which Otter would refuse its own release
        if isinstance(settings.get("seed"), int):
            settings["generate"] = _for_grading(settings["generate"]) | {"seed": settings.pop("seed")}
        copied = [cell_json(RawCell("raw", ""), f"# ASSIGNMENT CONFIG\n{yaml.safe_dump(settings)}")]
        for raw in (cell.raw for cell in cells if cell.marker != markers.CONFIG):
            copied.append(cell_json(raw, raw.source) | ({"outputs": raw.outputs} if raw.kind == "code" else {}))
            copied[-1] |= {"id": raw.id} if raw.id else {}
        if any("id" in cell for cell in copied):
            copied = [{"id": f"marker-{position}"} | cell for position, cell in enumerate(copied)]
        return notebook_bytes(copied, {})

    def write_synthetic_students(self) -> None:
        """Besides the usual three, two students have one small slip in every other answer."""
        if self._source.is_free_form:
            raise WrongCall(
                f"No solution lies beside {self._path} to make students from. Name a folder of submissions."
            )
        self._launch, name = ("-c", _RUN_WITH_4_GB), self._source.handout.name
        released = self.work / "dist" / "student" / name
        blank = released.read_bytes() if released.exists() else student_files(self._source)[name]
        cells = self._source.handout.cells
        answers = [cell for cell in cells if cell.role is Role.ANSWER and cell.raw.kind == "code"]
        students = {
            student: [cell.solved if solves(number) else None for number, cell in enumerate(answers)]
            for student, solves in SYNTHETIC.items()
        }
        for turn in (0, 1):
            students[f"slips-{turn + 1}"] = [
                first_mutant(cell.solved, cell.raw.source) if number % 2 == turn else cell.solved
                for number, cell in enumerate(answers)
            ]
        for student, sources in students.items():
            notebook = read_document(blank, name)
            marked = [c for c in notebook["cells"] if c["cell_type"] == "code" and _is_answer(c, answers)]
            for cell, source in zip(marked, sources, strict=True):
                cell["source"] = cell["source"] if source is None else source
            own = {file: self.assignment.reference[file] for file in self._source.handed_in if student != "blank"}
            write_files(self.folder_of(student), {name: json.dumps(notebook).encode()} | own)

    def grade(self, students: list[str]) -> list[Score]:
        tested = [question for question in self.assignment.questions if not question.manual]
        scores = []
        for student in students:
            report = self._results(student)
            entries = {entry["name"]: entry for entry in report.get("tests", ()) if "score" in entry}
            for question in tested:
                entry = entries.get(question.name, {})
                points = entry.get("score")
                if (
                    points is not None and "score" in report
                ):  # the settings have rescaled the total, or made it pass or fail
                    share = points / entry["max_score"] if entry["max_score"] else 0
                    points = float(question.points or 0) * (bool(report["score"]) if self._has_pass_mark else share)
                scores.append(Score(student, question.name, points, entry.get("output", "")))
        if all(score.points is None for score in scores):
            raise self.failure("run", self._last_run)
        return scores

    @property
    def _has_pass_mark(self) -> bool:
        return self.assignment.pass_share is not None

    def _results(self, student: str) -> dict[str, Any]:
        """Otter's results.json, or nothing where it fails on the submission."""
        folder = self.work / "results" / student
        write_files(folder, {"submission.zip": zip_bytes(_with_own_name(_unpacked(self.folder_of(student))))})
        autograder = next((self.work / "dist" / "autograder").glob("*autograder*.zip"))
        command = [*self._launch, "run", "-a", str(autograder), "-o", str(folder), str(folder / "submission.zip")]
        try:
            self._last_run = self.run(command, _SECONDS_FOR_EACH_STUDENT)
        except subprocess.TimeoutExpired:
            self._last_run = subprocess.CompletedProcess(command, 1, "", "TimeoutError: it did not finish.")
        file = folder / "results.json"
        report: dict[str, Any] = json.loads(file.read_bytes()) if file.exists() else {}
        return report

    def explain(self, theirs: Score, ours: QuestionResult, result: Result) -> str:
        if ours.points is None or theirs.points is None:
            return ""
        if ours.points > theirs.points and _NUMPY_2_SCALAR.search(theirs.detail):
            return "an output that was saved with NumPy 1 also fits NumPy 2's way to show a number"
        missed = set(re.findall(r"name '(\w+)' is not", theirs.detail))
        if any(case.function for case in self.assignment.cases):  # which gets None for an unbound name
            missed.update(re.findall("NoneType|AssertionError", theirs.detail))
        return self.explain_by_leniency(theirs, ours, result, missed)


def _is_answer(cell: dict[str, Any], answers: list[HandoutCell]) -> bool:
    is_tagged = ANSWER_TAG in cell["metadata"].get("tags", ())
    return is_tagged or "".join(cell["source"]) in (answer.raw.source for answer in answers)


def _with_own_name(files: Files) -> Files:
    """Undo an LMS's renaming. In a renamed notebook Otter's `grader.check` fails, and every test runs at the end."""
    notebooks = [name for name in files if name.endswith(".ipynb")]
    if len(notebooks) != 1 or not (own := _OWN_NAME.search(files[notebooks[0]])):
        return files
    return {own[1].decode() if name == notebooks[0] else name: data for name, data in files.items()}


def _unpacked(folder: Path) -> Files:
    """A student's files, with those of any zip at the top, where Otter looks for them."""
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with suppress(UnclearSubmission):
        files = expand(files)
    return {re.sub(r"(?i)^.*\.zip/", "", name): data for name, data in files.items() if not name.endswith(".zip")}
