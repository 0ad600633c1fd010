"""What the benchmarks share: running whole commands, reading scores back, and printing a table with verdicts."""

from __future__ import annotations

import csv
import io
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from autograder import export

Scores = dict[tuple[str, str], float]  # by student and question
ENVIRONMENT = os.environ | {
    "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    "PYTHONDONTWRITEBYTECODE": "",  # an installed package is compiled already, as the rivals are
    **{f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")},
}
_MARK = ".benchmark"


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float = 0  # the peak of the whole process tree, where asked for
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" + f", {self.megabytes:.0f} MB" * bool(self.megabytes)


def measure(folder: Path, *command: str | Path, memory: bool = False) -> Cost:
    """Run a command of this environment in a folder. It must succeed."""
    with tempfile.TemporaryFile() as log:
        started, peak, ended = time.perf_counter(), [0.0], threading.Event()
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=ENVIRONMENT
        )
        if memory:
            threading.Thread(target=_watch_memory, args=(psutil.Process(process.pid), peak, ended)).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            ended.set()
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    if status:
        sys.exit(f"`{' '.join(map(str, command))}` failed in {folder}:\n{output[-3000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak[0], output)


def _watch_memory(root: psutil.Process, peak: list[float], ended: threading.Event) -> None:
    """Sums PSS, which counts a shared page once. Sampling takes at most a twentieth of a core."""
    pause = 0.02
    while not ended.wait(pause):
        started, total = time.thread_time(), 0
        with suppress(psutil.NoSuchProcess):
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    total += process.memory_full_info().pss
        peak[0], pause = max(peak[0], total / 1e6), max(0.02, 20 * (time.thread_time() - started))


def our_scores(course: Path, name: str) -> Scores:
    """What `export` gives, but for questions without points. An nbgrader cell `q-2` counts towards question `q`."""
    scores: Scores = defaultdict(float)
    for row in csv.DictReader(io.StringIO(export(name, course=course).data.decode("utf-8-sig"))):
        if row["points"]:
            scores[row["student"], row["question"].partition("-")[0]] += float(row["points"])
    return dict(scores)


def differences(scores: Scores, expected: Scores) -> list[str]:
    """Among the expected students and questions."""
    assert expected
    return [
        f"{' '.join(key)}: {scores.get(key)}, not {points}"
        for key, points in expected.items()
        if key not in scores or abs(scores[key] - points) > 1e-6
    ]


@contextmanager
def workplace(keep: Path | None, name: str) -> Iterator[Path]:
    """An empty folder: a temporary one, or `keep/name` in place of what an earlier benchmark left there."""
    if keep is None:
        with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
            yield Path(scratch)
        return
    folder = keep.resolve() / name
    if (folder / _MARK).exists():
        shutil.rmtree(folder)
    elif folder.exists():
        sys.exit(f"{folder} exists, and no benchmark made it. Choose another folder to keep the files in.")
    folder.mkdir(parents=True)
    (folder / _MARK).touch()
    yield folder


class Table:
    """Prints each row as it comes, and remembers whether any missed its target."""

    def __init__(self, *widths: int) -> None:
        self._widths, self.missed = widths, False

    def row(self, *cells: object, met: bool | None = None) -> None:
        text = "".join(f"{cell!s:{width}} " for cell, width in zip(cells, self._widths, strict=False))
        print((text + {None: "", True: "ok", False: "MISSED"}[met]).rstrip(), flush=True)
        self.missed |= met is False

    def fail(self, what: str, details: list[str]) -> None:
        """Nothing happens where there are no details."""
        if details:
            print(f"  FAILED: {what} ({len(details)})", *details[:5], sep="\n    ", flush=True)
            self.missed = True
