"""What each result costs the coordinator and the scheduler of a Dask cluster, and so how many workers they can feed.

    python -m benchmarks.cluster [--students 500]

The scheduler and two workers are processes on this machine. Exits 1 if a score differs from a local run's.
"""

from __future__ import annotations

import argparse
import time

import psutil
from distributed import SubprocessCluster

import autograder
from benchmarks.measuring import Table, differences, our_scores, workplace
from benchmarks.workloads import hand_in, make_workload

NAME = "metrics"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=500)
    count = parser.parse_args().students
    table = Table(12, 22, 44)
    with workplace(None, NAME) as folder:
        workload = make_workload(NAME, folder)
        hand_in(workload, list(workload.students(count)))
        autograder.grade(NAME, course=workload.course)
        local = our_scores(workload.course, NAME)
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 2, "threads_per_worker": 1}
        with SubprocessCluster(**options) as cluster:
            processes = {"coordinator": psutil.Process(), "scheduler": psutil.Process(cluster.scheduler.process.pid)}
            marks: list[tuple[float, dict[str, float]]] = []

            def progress(done: int, total: int) -> None:
                if done in (1, total):
                    marks.append((time.perf_counter(), {n: sum(p.cpu_times()[:2]) for n, p in processes.items()}))

            autograder.grade(
                NAME, course=workload.course, fresh=True, cluster=cluster.scheduler_address, progress=progress
            )
        (started, before), (ended, after) = marks
        table.row("whole run", f"{1000 * (ended - started) / (count - 1):.1f} ms a result")
        for name in processes:
            each = (after[name] - before[name]) / (count - 1)
            table.row(name, f"{1000 * each:.1f} CPU ms a result", f"feeds {1 / each:.0f} cores at one second a student")
        table.fail("scores that differ from a local run's", differences(our_scores(workload.course, NAME), local))
    return int(table.missed)


if __name__ == "__main__":
    raise SystemExit(main())
