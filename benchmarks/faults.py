"""Kills one process of a running `autograder grade` at a random moment, round after round, and runs it again.

    python -m benchmarks.faults [VICTIM ...] [--rounds 100] [--seed 0] [--students 100]

The victims take turns. No disturbed run may hang, show a traceback or leave a process. The rerun must end with the
scores of an undisturbed run and a sound gradebook, and leave no process or scratch folder. Exits 1 otherwise.
The seed fixes the moments, as shares of an undisturbed run; what is running at each depends on the machine.
"""

from __future__ import annotations

import argparse
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks.measuring import ENVIRONMENT, Scores, Table, differences, our_scores, workplace
from benchmarks.workloads import hand_in, make_workload

NAME = "numpy"
# Each one's generation below the coordinator, and the module that it runs.
VICTIMS = {
    "coordinator": (0, ""),
    "parent": (1, ""),
    "monitor": (2, ""),
    "spawner": (3, ""),
    "examiner": (4, "autograder.examiner"),
    "candidate": (4, "autograder.candidate"),
}
PATIENCE = 120  # seconds, after which a run counts as hung


class Run:
    """A real `grade` command with a TMPDIR of its own, by which its processes are known even as orphans."""

    def __init__(self, course: Path, *options: str) -> None:
        self.scratch = course.resolve() / "tmp"
        self.scratch.mkdir(exist_ok=True)
        log, self._log = tempfile.mkstemp(dir=course, suffix=".log")
        with open(log, "wb") as output:
            self.process = psutil.Popen(
                [sys.executable, "-m", "autograder", "grade", NAME, *options],
                cwd=course,
                env=ENVIRONMENT | {"TMPDIR": str(self.scratch)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    @property
    def output(self) -> str:
        return Path(self._log).read_text(errors="replace")

    def wait(self) -> int | None:
        """Its exit status, or None if it hangs."""
        with suppress(psutil.TimeoutExpired):
            return self.process.wait(PATIENCE)
        return None

    def kill(self, victim: str, rng: random.Random) -> bool:
        """The first such process to be seen. False if the run ends before there is one."""
        (generation, module), deadline = VICTIMS[victim], time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(psutil.NoSuchProcess):
                found = [self.process]
                for _ in range(generation):
                    found = [child for process in found for child in process.children()]
                if found := [each for each in found if not generation or self._runs(each, module)]:
                    rng.choice(found).kill()
                    return True
            time.sleep(0.001)
        return False

    def _runs(self, process: psutil.Process, module: str = "") -> bool:
        """A warm parent has its scratch folder on its command line, and so have all its forks."""
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            return f"{self.scratch}/" in command and module in command
        return False

    def survivors(self, seconds: float = 10) -> list[psutil.Process]:
        deadline = time.monotonic() + seconds
        while (found := [each for each in psutil.process_iter() if self._runs(each)]) and time.monotonic() < deadline:
            time.sleep(0.05)
        return found

    def leftovers(self) -> list[str]:
        processes = [f"process {each.pid} is left" for each in self.survivors()]
        return processes + [f"{path.name} is left" for path in self.scratch.iterdir()]

    def close(self) -> None:
        for process in (self.process, *self.survivors(0)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


@dataclass
class Classroom:
    """A course that nobody has graded, and what an undisturbed run makes of it."""

    course: Path
    scores: Scores
    seconds: float

    @contextmanager
    def copy(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.course.parent) as folder:
            yield shutil.copytree(self.course, Path(folder, "course"))

    def faults_after(self, run: Run, course: Path) -> list[str]:
        """Of a run that should end well."""
        if (status := run.wait()) != 0:
            return [f"the run ended with status {status}: {run.output[-600:]}"]
        with closing(sqlite3.connect(course / "grades.db")) as database:
            damage = [line for (line,) in database.execute("PRAGMA integrity_check") if line != "ok"]
        return differences(our_scores(course, NAME), self.scores) + damage + run.leftovers()


def make_classroom(folder: Path, students: int) -> Classroom:
    workload = make_workload(NAME, folder / "ungraded")
    hand_in(workload, workload.students(students))
    course, started = shutil.copytree(workload.course, folder / "undisturbed"), time.perf_counter()
    with closing(Run(course)) as run:
        assert run.wait() == 0, run.output
    seconds, scores = time.perf_counter() - started, our_scores(course, NAME)
    assert len(scores) == students * len(workload.stubs)
    return Classroom(workload.course, scores, seconds)


def one_round(classroom: Classroom, victim: str, share: float, rng: random.Random) -> tuple[int | None, list[str]]:
    """The disturbed run's exit status, and what went wrong. If the run ends before the kill, it is tried earlier."""
    for moment in (share, share / 2, share / 4, 0, 0):
        with classroom.copy() as course, closing(Run(course)) as run:
            time.sleep(moment * classroom.seconds)
            if not run.kill(victim, rng):
                continue
            if (status := run.wait()) is None:
                return None, [f"the run hangs: {run.output[-600:]}"]
            faults = [f"process {each.pid} outlives the disturbed run" for each in run.survivors()]
            if "Traceback" in run.output:
                faults.append(f"the disturbed run shows a traceback: {run.output[-600:]}")
            with closing(Run(course)) as rerun:  # it reuses recorded scores, so a wrong one shows here
                return status, faults + classroom.faults_after(rerun, course)
    return None, [f"no {victim} was ever seen: {run.output[-600:]}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("victims", nargs="*", metavar="VICTIM", help=f"default: all of {', '.join(VICTIMS)}")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--students", type=int, default=100)
    options = parser.parse_args()
    if unknown := set(options.victims) - set(VICTIMS):
        parser.error(f"there is no victim {', '.join(unknown)}; choose from {', '.join(VICTIMS)}")
    table, rounds, unaided, sound = Table(12, 7, 22, 18), Counter(), Counter(), Counter()
    with workplace(None, "faults") as folder:
        classroom = make_classroom(folder, options.students)
        print(f"An undisturbed run of {options.students} students takes {classroom.seconds:.1f} s.", flush=True)
        for number, victim in zip(range(options.rounds), cycle(options.victims or VICTIMS)):
            rng = random.Random(f"{options.seed}/{number}")
            status, faults = one_round(classroom, victim, share := rng.random(), rng)
            table.fail(f"round {number}, {victim} at {share:.0%} of the run", faults)
            rounds[victim] += 1
            unaided[victim] += status == 0
            sound[victim] += not faults
    table.row("killed", "rounds", "that run still exits 0", "sound after rerun")
    for victim, count in rounds.items():
        table.row(victim, count, unaided[victim], sound[victim], met=sound[victim] == count)
    return int(table.missed)


if __name__ == "__main__":
    raise SystemExit(main())
