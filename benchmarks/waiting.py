"""Times everything else that users wait for, as whole commands, with the peak memory of each one's process tree.

    python -m benchmarks.waiting [PART ...] [--students 1 50 500 5000]

classes  each command on `metrics` at each size. From 500 students on, a rerun takes at most a fifth of the first run,
         and the report no longer than it.
         Between the two largest classes, if both have 50 or more: no command's memory grows by more than a quarter,
         and one for a single student takes at most 1.5 times the CPU time. The exceptions hold something of every
         student by nature (the report's similarity index, an LMS's table or zip, a folder's listing): their memory,
         like the others' CPU time, may grow 1.5 times as fast as the class.
         `feedback` does not run the notebooks here; benchmarks.feedback times that.
torch    two workers with torch loaded stay under 2 GB
alone    one student is graded no slower than by nbgrader, and `check` is twice as fast as `nbgrader validate`
help     `--help` takes at most a quarter of the time of nbgrader's
bridge   a 100 MB array crosses to the student's code, or back, within three times the time of a plain copy

Memory is PSS, sampled, so a brief peak can be missed. Exits 1 if a score is wrong or a target is missed.
"""

from __future__ import annotations

import argparse
import shutil
import timeit
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from autograder.course import load_assignment
from autograder.grading.grader import Grader
from benchmarks import rivals
from benchmarks.measuring import Cost, Table, differences, measure, our_scores, workplace
from benchmarks.specs import Problem, Spec
from benchmarks.synthetic import fill_in
from benchmarks.workloads import Workload, hand_in, make_workload, render, write, write_nbgrader_course

FLOATS = 100_000_000 // 8
# Both sides always make the array, so that only its crossing differs between the questions.
CROSSINGS = Spec(
    "bridge",
    "import numpy as np",
    tuple(
        Problem(
            f"def {question}(array, count):\n    return np.ones({FLOATS})[:count], array[-1]",
            ("array[-1]", "0"),
            f"back, last = {question}(np.ones({FLOATS})[:{sent}], {returned})\n"
            f"assert (len(back), back[-1], last) == ({returned}, 1, 1)",
        )
        for question, sent, returned in (("neither", 1, 1), ("argument", FLOATS, 1), ("result", 1, FLOATS))
    ),
)


def best(action: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(action, number=1, repeat=repeats))


def grade_class(name: str, students: int, folder: Path, table: Table, *options: str) -> tuple[Workload, Cost]:
    workload = make_workload(name, folder / "course")
    hand_in(workload, workload.students(students))
    cost = measure(workload.course, "autograder", "grade", name, *options, memory=True)
    expected = rivals.bare(workload, [list(workload.students(students))], folder / "bare").scores
    table.fail("wrong scores", differences(our_scores(workload.course, name), expected))
    return workload, cost


def write_lms_files(workload: Workload, size: int) -> None:
    """The same class and work as Canvas would give them, and a sheet that marks every written answer."""
    written = [each.name for each in load_assignment(workload.course, workload.name).questions if each.manual]
    roster = ["Student,ID,SIS Login ID,Section,metrics (1)", "Points Possible,,,,40"]
    marks = [",".join(["student", *written])]
    with zipfile.ZipFile(workload.course / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, each in enumerate(workload.students(size), 100_000):
            name = str(number).translate(str.maketrans("0123456789", "abcdefghij"))
            roster.append(f'"{name}, Synthetic",{number},{each.student},A,')
            marks.append(each.student + ",1" * len(written))
            for file, content in each.files.items():
                archive.writestr(f"{name}synthetic_{number}_{number + 500_000}_{file}", content)
    write(workload.course, {"canvas.csv": "\n".join(roster), "marks.csv": "\n".join(marks)})


def class_commands(student: str) -> dict[str, tuple[str, str]]:
    """In the order to run them. Each concerns "one" student or the "class", or "holds" something of everybody."""
    return {
        "export": ("class", "export metrics --out scores.csv"),
        "feedback": ("class", "feedback metrics --no-run"),
        "report": ("holds", "report metrics"),
        "history": ("one", f"history metrics {student}"),
        "grade --dry-run": ("class", "grade metrics --dry-run"),
        "grade --student": ("holds", f"grade metrics --student {student}"),  # the folder's listing
        "feedback --student": ("one", f"feedback metrics --no-run --student {student}"),
        "override": ("one", f"override metrics {student} 1 -q mcc --reason benchmark"),
        "extend": ("one", f"extend metrics {student} --by 1d --reason benchmark"),
        "excuse": ("one", f"excuse metrics {student} --reason benchmark"),
        "deadline": ("class", "deadline metrics --due 2030-01-01 --timezone UTC"),
        "group": ("class", "group metrics"),
        "roster": ("holds", "roster canvas.csv"),
        "marks --out": ("holds", "marks metrics --out answers.csv"),
        "marks --read": ("holds", "marks metrics --read marks.csv"),
        "grade, a Canvas zip": ("holds", "grade metrics canvas.zip"),
        "export to Canvas": ("holds", "export metrics --format canvas --no-scale --out upload.csv"),
        "export a workbook": ("holds", "export metrics --format wide --out grades.xlsx"),
        "undo": ("class", "undo metrics"),
    }


def classes(folder: Path, table: Table, sizes: list[int]) -> None:
    costs: dict[int, dict[str, Cost]] = {}
    for size in sizes:
        workload, first = grade_class("metrics", size, folder / str(size), table)
        scores = our_scores(workload.course, "metrics")
        run = partial(measure, workload.course, "autograder", memory=True)
        table.row(f"grade, {size} students", first)
        rerun = run("grade", "metrics")
        share = rerun.seconds / first.seconds
        table.row("  rerun", rerun, f"{share:.0%} of the first run", met=share <= 1 / 5 if size >= 500 else None)
        table.fail("the rerun graded again", [rerun.output[:200]] * ("(0 run now)" not in rerun.output))
        table.fail("scores that the rerun changed", differences(our_scores(workload.course, "metrics"), scores))
        costs[size], commands = {"grade": first, "rerun": rerun}, class_commands(next(workload.students(1)).student)
        write_lms_files(workload, size)
        for label, (_, command) in commands.items():
            costs[size][label] = run(*command.split())
            in_time = costs[size][label].seconds <= first.seconds if label == "report" and size >= 500 else None
            table.row(f"  {label}", costs[size][label], met=in_time)
        shutil.rmtree(folder / str(size))
    if len(sizes) > 1 and sizes[-2] >= 50:
        small, large = sizes[-2:]
        table.row(f"from {small} to {large} students")
        for label, cost in costs[large].items():
            kind, linear = commands.get(label, ["class"])[0], 1.5 * large / small
            memory, most = cost.megabytes / costs[small][label].megabytes, linear if kind == "holds" else 1.25
            time, longest = cost.cpu_seconds / costs[small][label].cpu_seconds, 1.5 if kind == "one" else linear
            note = f"CPU time {time:.1f}x (targets {most:g} and {longest:g})"
            table.row(f"  {label}", f"memory {memory:.2f}x", note, met=memory <= most and time <= longest)


def torch(folder: Path, table: Table, students: int) -> None:
    _, cost = grade_class("libraries", students, folder, table, "--jobs", "2")
    table.row(f"grade with torch, {students} students", cost, "two workers (target 2000 MB)", met=cost.megabytes < 2000)


def versus(table: Table, label: str, ours: float, theirs: float, target: float) -> None:
    note = f"{theirs / ours:.1f}x nbgrader's {theirs:.2f} s (target {target})"
    table.row(label, f"{ours:.2f} s", note, met=theirs >= target * ours)


def alone(folder: Path, table: Table) -> None:
    for name in ("numpy", "libraries"):
        workload, twin = make_workload(name, folder / name / "native"), folder / name / "nbgrader-format"
        write_nbgrader_course(workload, twin)
        student = list(workload.students(1))
        hand_in(workload, student)
        theirs = rivals.nbgrader(workload, twin, [student], folder / name / "nbgrader")
        ours = measure(workload.course, "autograder", "grade", name)
        versus(table, f"one student, {name}", ours.seconds, theirs.seconds, 1)
        table.fail("scores that differ from nbgrader's", differences(our_scores(workload.course, name), theirs.scores))

        measure(workload.course, "autograder", "release", name)
        file, releases = f"{name}.ipynb", [course / "release" / name for course in (workload.course, twin)]
        for release in releases:
            (release / file).write_bytes(fill_in((release / file).read_bytes(), "right", workload.solutions))
        validate = measure(releases[1], "nbgrader", "validate", file)
        table.fail("nbgrader rejects the right answers", [validate.output] * ("Success" not in validate.output))
        for label, release in zip(("native", "nbgrader format"), releases, strict=True):
            check = measure(release, "autograder", "check", file)  # it exits 1 unless all pass
            versus(table, f"check, {name}, {label}", check.seconds, validate.seconds, 2)


def help_page(folder: Path, table: Table) -> None:
    ours, theirs = (best(partial(measure, folder, command, "--help")) for command in ("autograder", "nbgrader"))
    versus(table, "--help", ours, theirs, 4)


def bridge(folder: Path, table: Table) -> None:
    assignment = load_assignment(render(CROSSINGS, folder).course, CROSSINGS.name)
    with Grader(assignment, jobs=1) as grader:

        def grade(question: str) -> None:
            result = grader.grade(assignment.reference, only=[question])
            assert [each.status for each in result.questions if each.name == question] == ["passed"], result

        # In turn and often: a virtual machine is several times slower at memory that it had given back to its host.
        rounds = [{each.name: best(partial(grade, each.name), 2) for each in assignment.questions} for _ in range(15)]
    seconds = {question: min(each[question] for each in rounds) for question in rounds[0]}
    copy = best(np.ones(FLOATS).copy, 5)
    for question in ("argument", "result"):
        crossing = seconds[question] - seconds["neither"]
        note = f"{crossing / copy:.1f} times a copy's {copy:.3f} s (target 3)"
        table.row(f"100 MB as the {question}", f"{crossing:.3f} s", note, met=crossing <= 3 * copy)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--students", type=int, nargs="+", default=[1, 50, 500, 5000])
    options = parser.parse_args()
    sizes = sorted(set(options.students))
    parts = {
        "classes": partial(classes, sizes=sizes),
        "torch": partial(torch, students=min(sizes[-1], 500)),
        "alone": alone,
        "help": help_page,
        "bridge": bridge,
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}; choose from {', '.join(parts)}")
    table = Table(34, 18, 44)
    for part in options.parts or parts:
        with workplace(None, part) as folder:
            parts[part](folder, table)
    return int(table.missed)


if __name__ == "__main__":
    raise SystemExit(main())
