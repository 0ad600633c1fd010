"""Grade an nbgrader course with nbgrader and with autograder, and list where they differ.

    python -m benchmarks.compare_nbgrader COURSE [ASSIGNMENT ...] [--real] [--work FOLDER]

The course is only read: both graders work on a copy. By default the students are synthetic: one perfect, one who
answers every other question, and one blank. nbgrader has no sandbox, so use --real only on work that you would give to
nbgrader anyway. Exits 1 if a difference has no known explanation, or a grader could not run.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course import assignment_names, load_assignment
from autograder.course.nbgrader.config import read_config
from autograder.course.nbgrader.load import read_masters
from autograder.course.notebooks import RawCell, read_notebook
from autograder.errors import AutograderError
from autograder.results import QuestionResult, Result

# Keeps nbgrader inside the copy, and gives both graders the same packages.
CONFIG_FOR_THE_COPY = """
c = get_config()
c.CourseDirectory.root = {root!r}
c.CourseDirectory.db_url = "sqlite:///" + {root!r} + "/gradebook.db"
c.CourseDirectory.directory_structure = "{{nbgrader_step}}/{{student_id}}/{{assignment_id}}"
for step in ("source", "release", "submitted", "autograded"):
    c.CourseDirectory[step + "_directory"] = step
c.Execute.kernel_name = "python3"
"""
ANSWERS = {"perfect": lambda n: True, "half-done": lambda n: n % 2 == 0, "blank": lambda n: False}


@dataclass
class Comparison:
    scores: int = 0
    tests: int = 0
    unsealed: list[str] = field(default_factory=list)
    differences: list[tuple[str, str]] = field(default_factory=list)  # what differs, and why or ""
    nbgrader_seconds: float = 0
    our_seconds: float = 0

    def add(self, other: Comparison) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def summary(self) -> str:
        agreed, sealed = self.scores - len(self.differences), self.tests - len(self.unsealed)
        return (
            f"{share(agreed, self.scores)} scores agree, {share(sealed, self.tests)} test cells sealed; "
            f"nbgrader {self.nbgrader_seconds:.1f} s, autograder {self.our_seconds:.1f} s"
        )


def share(part: int, whole: int) -> str:
    return f"{part}/{whole}" + (f" ({part / whole:.1%})" if whole else "")


def copy_course(course: Path, name: str, copy: Path) -> None:
    config = read_config(course)
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(config.folder(config.source_directory, name), copy / "source" / name, ignore_dangling_symlinks=True)
    if (course / "solutions" / name).is_dir():
        shutil.copytree(course / "solutions" / name, copy / "solutions" / name)
    for file in [*course.glob("*.py"), *course.glob("*.y*ml"), *course.glob("nbgrader_config.json")]:
        shutil.copyfile(file, copy / file.name)
    with (copy / "nbgrader_config.py").open("a") as settings:
        settings.write(CONFIG_FOR_THE_COPY.format(root=str(copy)))
        for option, file in (("header", config.header), ("footer", config.footer)):
            if file:
                shutil.copyfile(config.root / file, copy / f"{option}.ipynb")
                settings.write(f"c.IncludeHeaderFooter.{option} = '{option}.ipynb'\n")


def copy_submissions(course: Path, name: str, copy: Path) -> None:
    config = read_config(course)
    before, _, after = str(config.folder(config.submitted_directory, name, "\0")).partition("\0")
    for student in Path(before).iterdir() if Path(before).is_dir() else ():
        if (folder := Path(f"{student}{after}")).is_dir():
            shutil.copytree(folder, copy / "submitted" / student.name / name, symlinks=True)
    if not (copy / "submitted").is_dir():
        raise AutograderError("nobody has handed it in")


def make_students(copy: Path, name: str) -> None:
    """Each starts from nbgrader's own release, as a real student does."""
    config = read_config(copy)
    for student, answers in ANSWERS.items():
        folder = Path(shutil.copytree(copy / "release" / name, copy / "submitted" / student / name))
        for master in read_masters(config, name):
            notebook = json.loads((folder / master.path.name).read_bytes())
            pairs = zip(notebook["cells"], master.cells, strict=True)
            to_answer = [(cell, own) for cell, own in pairs if own.solved(config) != own.released(config)]
            for number, (cell, own) in enumerate(to_answer):
                if answers(number):
                    cell["source"] = own.solved(config)
            (folder / master.path.name).write_text(json.dumps(notebook))


def run_nbgrader(copy: Path, *arguments: str) -> None:
    command = [sys.executable, "-m", "nbgrader", *arguments]
    scripts = {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}  # nbgrader calls `alembic`
    run = subprocess.run(
        command, cwd=copy, env=os.environ | scripts, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    (copy / f"{arguments[0]}.log").write_text(run.stderr)
    if run.returncode and not (copy / "autograded").is_dir():
        cause = [line.strip() for line in run.stderr.splitlines() if "Error:" in line][-1:]
        raise AutograderError(f"`nbgrader {arguments[0]}` failed: {''.join(cause)} (see {copy / arguments[0]}.log)")


def grade_with_nbgrader(course: Path, name: str, copy: Path, real: bool) -> dict:
    """{"seconds": ..., "scores": [[student, notebook, cell, score], ...]}, kept in the copy for the next run."""
    kept = copy / "nbgrader-scores.json"
    if not kept.exists():
        from nbgrader.api import Gradebook

        copy_course(course, name, copy)
        masters = read_masters(read_config(copy), name)
        if any(cell.is_flagged and cell.raw.nbgrader.get("schema_version") != 3 for m in masters for cell in m.cells):
            run_nbgrader(copy, "update", ".")
        run_nbgrader(copy, "generate_assignment", name)
        copy_submissions(course, name, copy) if real else make_students(copy, name)
        started = time.perf_counter()
        run_nbgrader(copy, "autograde", name)
        seconds = time.perf_counter() - started
        with Gradebook(f"sqlite:///{copy}/gradebook.db") as book:
            scores = [
                [submission.student_id, notebook.name, grade.name, grade.auto_score]
                for submission in book.assignment_submissions(name)
                for notebook in submission.notebooks
                for grade in notebook.grades
            ]
        kept.write_text(json.dumps({"seconds": seconds, "scores": scores}))
    return json.loads(kept.read_text())


def explain(
    cell: RawCell | None,
    theirs: float | None,
    ours: QuestionResult,
    result: Result,
    imported: set[str],
    broken: set[str],
) -> str:
    """The departure from nbgrader that accounts for a difference, judged by what nbgrader's own run printed."""
    is_broken = ours.name in broken and not theirs  # where it passes in nbgrader, something else is amiss
    outputs = cell.outputs if cell else []
    failed = any(output["output_type"] == "error" for output in outputs)
    values = ["".join(each["data"]["text/plain"]) for each in outputs if each["output_type"] == "execute_result"]
    if ours.points is None:
        return "a test that the instructor's own solution fails is held" if is_broken else ""
    if theirs is None and ours.status == "unanswered" and cell and not cell.source.strip():
        return "an emptied answer is unanswered, and needs no marker"
    if cell is None and ours.points >= (theirs or 0):
        return "nbgrader did not grade this cell: it failed on the whole submission, or did not find the cell"
    if not failed and not theirs and any(output.get("name") == "stderr" for output in outputs):
        return "warnings and stderr cost nothing"
    if not failed and values in (["False"], ["np.False_"]) and ours.points == 0:
        return "a cell that ends in a false value fails"
    if not failed and values and any(character.isdigit() for character in values[0]):
        return "a last value is partial credit only where the reference's equals the points"
    missed = {name for output in outputs for name in re.findall(r"name '(\w+)' is not", output.get("evalue", ""))}
    if missed & imported and ours.points > 0:
        return "tests use their own copy of an installed package, whether or not the student imported it"
    if missed and result.incidents and ours.points > 0:
        return "an answer's cell goes on after a line that fails"
    if result.repairs and ours.points > (theirs or 0):
        return "the notebook was repaired: " + " ".join(result.repairs)
    return ""


def compare(course: Path, name: str, copy: Path, real: bool = False, jobs: int = 1) -> Comparison:
    theirs = grade_with_nbgrader(course, name, copy, real)

    from autograder.grading.grader import Grader
    from autograder.intake import find_submissions

    started = time.perf_counter()
    assignment = load_assignment(course, name)
    with Grader(assignment, jobs=jobs, allow_unsealed=True) as grader:
        submissions = find_submissions(copy / "submitted", name)
        graded = grader.map(lambda s: grader.held(s.problem) if s.problem else grader.grade(s.files), submissions)
        results = {submission.student: result for submission, result in graded}
        broken = {each.name for each in grader.outline.questions if any(check.broken for check in each.checks)}
        tests = [each for each in grader.outline.questions if not each.manual and each.name not in broken]
    comparison = Comparison(tests=len(tests), nbgrader_seconds=theirs["seconds"])
    comparison.our_seconds = time.perf_counter() - started
    for question in tests:
        if reasons := [check.unsealable for check in question.checks if check.unsealable]:
            comparison.unsealed.append(f"{question.name}: {' '.join(reasons[0].split())[:200]}")

    masters = "\n".join(cell.master for template in assignment.templates for cell in template.cells)
    imported = set(re.findall(r"\w+", " ".join(re.findall(r"\bimport (.*)", masters))))
    repeats = Counter((student, cell) for student, _, cell, _ in theirs["scores"])
    for student, notebook, cell_id, score in theirs["scores"]:
        question = cell_id if repeats[student, cell_id] == 1 else f"{notebook}/{cell_id}"
        ours = next(each for each in results[student].questions if each.name == question)
        comparison.scores += 1
        if score is None or ours.points is None:  # only two answers that both await a marker agree here
            if score is None and ours.status == "unmarked":
                continue
        elif abs(score - ours.points) < 1e-6:
            continue
        file = copy / "autograded" / student / name / f"{notebook}.ipynb"
        cells = read_notebook(file.read_bytes(), str(file)) if file.exists() else []
        cell = next((each for each in cells if each.nbgrader.get("grade_id") == cell_id), None)
        message = " ".join(" ".join([results[student].problem, *(c.message for c in ours.checks)]).split())[:200]
        what = f"{student}, {question}: nbgrader {score}, autograder {ours.points} ({ours.status}) {message}"
        comparison.differences.append((what.strip(), explain(cell, score, ours, results[student], imported, broken)))
    return comparison


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("course", type=Path)
    parser.add_argument("assignments", nargs="*", help="default: all")
    parser.add_argument("--real", action="store_true", help="grade the course's own submissions")
    parser.add_argument("--work", type=Path, help="keep the copies and nbgrader's scores here, and reuse those scores")
    parser.add_argument("--jobs", type=int, default=1, help="cores for autograder (default 1, as nbgrader uses)")
    options = parser.parse_args()
    course = options.course.resolve()
    work = (options.work or Path(tempfile.mkdtemp(prefix="compare-nbgrader-"))).resolve()
    if work.is_relative_to(course):
        parser.error("--work must lie outside the course")
    sys.dont_write_bytecode = True  # the course's config may import modules that lie beside it
    try:
        names = options.assignments or assignment_names(course)
    except AutograderError as error:
        parser.exit(1, f"{error}\n")

    total, failures = Comparison(), not names
    for name in names:
        copy = work / f"{course.name}-{name}-{'real' if options.real else 'synthetic'}"
        try:
            comparison = compare(course, name, copy, options.real, options.jobs)
        except AutograderError as error:
            print(f"{name}: not compared: {error}", flush=True)
            failures = True
            continue
        print(f"{name}: {comparison.summary()}", flush=True)
        for what, why in comparison.differences:
            print(f"  {what}\n    {why or 'NOT EXPLAINED'}")
        for test in comparison.unsealed:
            print(f"  not sealed (run as with --allow-unsealed): {test}")
        total.add(comparison)
    print(f"All: {total.summary()}\nThe copies are in {work}")
    return int(failures or not all(why for _, why in total.differences))


if __name__ == "__main__":
    sys.exit(main())
