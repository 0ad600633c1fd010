"""nbgrader's side of a comparison."""

from __future__ import annotations

import json
import re
import shutil
from collections import Counter

from autograder.comparison.original import SYNTHETIC, OriginalGrader, Score
from autograder.course.nbgrader.config import read_config
from autograder.course.nbgrader.load import read_masters
from autograder.course.notebooks import RawCell, read_notebook
from autograder.results import QuestionResult, Result

# Keeps nbgrader inside the copy, and gives both graders the same packages.
_CONFIG_FOR_THE_COPY = """
c = get_config()
c.CourseDirectory.root = {root!r}
c.CourseDirectory.db_url = "sqlite:///" + {root!r} + "/gradebook.db"
c.CourseDirectory.directory_structure = "{{nbgrader_step}}/{{student_id}}/{{assignment_id}}"
for step in ("source", "release", "submitted", "autograded"):
    c.CourseDirectory[step + "_directory"] = step
c.Execute.kernel_name = "python3"
"""
_PRINT_SCORES = """
import json, sys
from nbgrader.api import Gradebook
with Gradebook("sqlite:///gradebook.db") as book:
    notebooks = [(s.student_id, notebook) for s in book.assignment_submissions(sys.argv[1]) for notebook in s.notebooks]
    print(json.dumps([[student, n.name, g.name, g.auto_score] for student, n in notebooks for g in n.grades]))
"""


class Nbgrader(OriginalGrader):
    """A score's `detail` is the name of its notebook."""

    title = package = "nbgrader"

    def release(self) -> None:
        self._copy_course()
        cells = (cell for master in read_masters(read_config(self.work), self.name) for cell in master.cells)
        if any(cell.is_flagged and cell.raw.nbgrader.get("schema_version") != 3 for cell in cells):
            self._nbgrader("update", ".")
        self._nbgrader("generate_assignment", self.name)

    def _copy_course(self) -> None:
        course, copy, config = self.course, self.work, read_config(self.course)
        source = config.folder(config.source_directory, self.name)
        shutil.copytree(source, copy / "source" / self.name, ignore_dangling_symlinks=True)
        for file in [*course.glob("*.py"), *course.glob("*.y*ml"), *course.glob("nbgrader_config.json")]:
            shutil.copyfile(file, copy / file.name)
        with (copy / "nbgrader_config.py").open("a") as settings:
            settings.write(_CONFIG_FOR_THE_COPY.format(root=str(copy)))
            for option, name in (("header", config.header), ("footer", config.footer)):
                if name:
                    shutil.copyfile(config.root / name, copy / f"{option}.ipynb")
                    settings.write(f"c.IncludeHeaderFooter.{option} = '{option}.ipynb'\n")

    def _nbgrader(self, step: str, argument: str) -> None:
        run = self.run(["-m", "nbgrader", step, argument])
        if run.returncode and not (self.work / "autograded").is_dir():  # else it failed on some students only
            raise self.failure(step, run)

    def write_synthetic_students(self) -> None:
        config = read_config(self.work)
        for student, solves in SYNTHETIC.items():
            shutil.copytree(self.work / "release" / self.name, folder := self.folder_of(student))
            for master in read_masters(config, self.name):
                notebook = json.loads((folder / master.path.name).read_bytes())
                pairs = zip(notebook["cells"], master.cells, strict=True)
                to_answer = [(cell, own) for cell, own in pairs if own.solved(config) != own.released(config)]
                for number, (cell, own) in enumerate(to_answer):
                    if solves(number):
                        cell["source"] = own.solved(config)
                (folder / master.path.name).write_text(json.dumps(notebook))

    def grade(self, students: list[str]) -> list[Score]:
        self._nbgrader("autograde", self.name)
        run = self.run(["-c", _PRINT_SCORES, self.name])
        if run.returncode:
            raise self.failure("autograde", run)
        rows = json.loads(run.stdout)
        repeats = Counter((student, cell) for student, _, cell, _ in rows)
        return [
            Score(student, cell if repeats[student, cell] == 1 else f"{notebook}/{cell}", points, notebook)
            for student, notebook, cell, points in rows
        ]

    def _graded_cell(self, score: Score) -> RawCell | None:
        file = self.work / "autograded" / score.student / self.name / f"{score.detail}.ipynb"
        cells = read_notebook(file.read_bytes(), str(file)) if file.exists() else []
        id = score.question.removeprefix(f"{score.detail}/")
        return next((cell for cell in cells if cell.nbgrader.get("grade_id") == id), None)

    def explain(self, theirs: Score, ours: QuestionResult, result: Result) -> str:
        """It is judged by what nbgrader's own run printed."""
        if ours.points is None:
            return ""
        cell = self._graded_cell(theirs)
        outputs = cell.outputs if cell else []
        failed = any(output["output_type"] == "error" for output in outputs)
        values = ["".join(each["data"]["text/plain"]) for each in outputs if each["output_type"] == "execute_result"]
        if theirs.points is None and ours.status == "unanswered" and cell and not cell.source.strip():
            return "an emptied answer is unanswered, and needs no marker"
        if cell is None and ours.points >= (theirs.points or 0):
            return "nbgrader did not grade this cell: it failed on the whole submission, or did not find the cell"
        if not failed and not theirs.points and any(output.get("name") == "stderr" for output in outputs):
            return "warnings and stderr cost nothing"
        if not failed and values in (["False"], ["np.False_"]) and ours.points == 0:
            return "a cell that ends in a false value fails"
        if not failed and values and any(character.isdigit() for character in values[0]):
            return "a last value is partial credit only where the reference's equals the points"
        errors = "\n".join(output.get("evalue", "") for output in outputs)
        return self.explain_by_leniency(theirs, ours, result, set(re.findall(r"name '(\w+)' is not", errors)))
