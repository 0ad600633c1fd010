"""Times the whole `autograder grade` command beside nbgrader and Otter, and checks that all give the same scores.

    python -m benchmarks.throughput [WORKLOAD ...] [--students 500] [--rival-students 40] [--otter PYTHON]

Ours grades distinct submissions in the sandbox, from an empty gradebook, in each course format. "Bare" just runs the
whole class's code and checks without isolation, which is the floor. Bare and the rivals get one process for each
core, with one BLAS thread, and are not charged for setting up their courses or for merging their results.

A rival grades only the first --rival-students. Its time for the class (~) is that run's wall time, plus the other
students at the mean gap between one result and the next in that run. So it pays for its start-up once, as we do.

Exits 1 if a score differs or a target is missed.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from autograder.grading.machine import default_jobs
from benchmarks import rivals
from benchmarks.measuring import Table, differences, measure, our_scores, workplace
from benchmarks.workloads import SPECS, hand_in, hand_in_to_nbgrader, make_workload, write_nbgrader_course

TIMES_NBGRADER = {"metrics": 25, "numpy": 35, "libraries": 45}  # at least
TIMES_BARE = {"computing": 1.15}  # at most
WORKLOADS = [*TIMES_NBGRADER, *TIMES_BARE]


def compare(name: str, folder: Path, options: argparse.Namespace, table: Table) -> None:
    workload, twin = make_workload(name, folder / "native"), folder / "nbgrader-format"
    students, cores = list(workload.students(options.students)), default_jobs()
    sample = students[: max(options.rival_students, 2 * cores)]  # a pace needs two results from each process
    everyone, some = ([group[core::cores] for core in range(cores)] for group in (students, sample))
    hand_in(workload, students)
    courses = {"ours, native": workload.course}
    if name in SPECS or not options.only_ours:
        write_nbgrader_course(workload, twin)
    if name in SPECS:
        hand_in_to_nbgrader(twin, name, students)
        courses["ours, nbgrader format"] = twin

    def row(label: str, seconds: float, note: str = "", *, estimated: bool = False, met: bool | None = None) -> None:
        each = f"{1000 * seconds / len(students):.1f}"
        table.row(name, label, f"{'~' * estimated}{seconds:.2f}", each, note, met=met)

    bare = rivals.bare(workload, everyone, folder / "bare")
    row("bare", bare.seconds)
    others = {}
    if not options.only_ours:
        others["nbgrader"] = rivals.nbgrader(workload, twin, some, folder / "nbgrader")
        if options.otter:
            others["Otter"] = rivals.otter(workload, options.otter.absolute(), some, folder / "otter")
    for rival, run in others.items():
        note = f"{len(sample)} students took {run.seconds:.1f} s"
        row(rival, run.seconds_for(len(students)), note, estimated=len(sample) < len(students))

    for label, course in courses.items():
        seconds = measure(course, "autograder", "grade", name).seconds
        gains = {rival: run.seconds_for(len(students)) / seconds for rival, run in others.items()}
        notes = [f"{gain:.1f}x {rival}" for rival, gain in gains.items()] + [f"{seconds / bare.seconds:.2f} of bare"]
        met = None
        if name in TIMES_BARE:
            met = seconds <= TIMES_BARE[name] * bare.seconds
            notes[-1] += f" (target {TIMES_BARE[name]})"
        elif gains:
            met = gains["nbgrader"] >= TIMES_NBGRADER[name]
            notes[0] += f" (target {TIMES_NBGRADER[name]})"
        row(label, seconds, ", ".join(notes), met=met)
        scores = our_scores(course, name)
        for rival, run in {"bare": bare, **others}.items():
            table.fail(f"scores that differ from those of {rival}", differences(scores, run.scores))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"default: all of {', '.join(WORKLOADS)}")
    parser.add_argument("--students", type=int, default=500)
    parser.add_argument("--rival-students", type=int, default=40)
    parser.add_argument("--otter", type=Path, metavar="PYTHON", help="one with otter-grader and this one's packages")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the courses in FOLDER/WORKLOAD")
    parser.add_argument("--only-ours", action="store_true", help="no rivals; scores are still checked against bare")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {', '.join(unknown)}; choose from {', '.join(WORKLOADS)}")
    print(f"{options.students} students, {default_jobs()} cores")
    table = Table(10, 22, 9, 8, 58)
    table.row("workload", "grader", "seconds", "ms each")
    for name in options.workloads or WORKLOADS:
        with workplace(options.keep, name) as folder:
            compare(name, folder, options, table)
    return int(table.missed)


if __name__ == "__main__":
    raise SystemExit(main())
