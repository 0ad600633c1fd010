"""The way that works anywhere: one new process for each job, with tests and code together and no sandbox."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from autograder.course.model import Files
from autograder.examiner.messages import Calibration, Catalogue, Job, decode, encode
from autograder.framing import frame
from autograder.grading import machine
from autograder.grading.backends.base import FOR_GRADING, Backend, Worker, WorkerKind
from autograder.grading.backends.stage import Stage
from autograder.sandbox import MEGABYTE, ParentLost, Usage
from autograder.sandbox.folder import Folder

_CPU_PER_SECOND = 2 / 3  # not every system tells waiting from running, so waiting counts as the sandbox counts it


class ColdBackend(Backend):
    sealed = False

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage, Path(tempfile.mkdtemp(prefix="autograder-")).resolve())
        self.environment = machine.environment(self.scratch, [])
        machine.provide_font_list(self.environment)
        self.calibration = Calibration()
        self._first: ColdWorker | None = ColdWorker(self, 0)

    def catalogue(self) -> Catalogue:
        assert self._first
        return self._first.launch()

    def adopt(self, calibration: Calibration, candidate_modules: list[str]) -> None:
        self.calibration = Calibration(calibration.policies)

    def worker(self, number: int, kind: WorkerKind = FOR_GRADING) -> ColdWorker:
        if number == 0 and self._first:  # its process is waiting, with the tests collected
            first, self._first = self._first, None
            return first
        return ColdWorker(self, number)

    def close(self) -> None:
        if self._first:
            self._first.close()
        super().close()


class ColdWorker(Worker):
    def __init__(self, backend: ColdBackend, number: int) -> None:
        self._backend = backend
        self.folder = Folder(
            backend.scratch / f"worker-{number}" / "work",
            backend.stage.assignment.files | backend.stage.assignment.hidden_data,
        )
        self._journal = self.folder.path.with_name("journal")
        self._process: subprocess.Popen[bytes] | None = None

    def launch(self) -> Catalogue:
        """Start the process, which collects the tests and then waits for a job."""
        backend, pipe = self._backend, subprocess.PIPE
        command = [sys.executable, "-P", "-m", "autograder.examiner", "cold", self._journal, self.folder.path]
        with (backend.scratch / "examiner.log").open("ab") as log:
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=backend.environment)  # type: ignore[arg-type]
        self._send(backend.stage.setup)
        assert self._process.stdout
        if not (answer := self._process.stdout.read()):
            raise ParentLost("the examiner did not start")
        catalogue: Catalogue = decode(answer, Catalogue)
        return catalogue

    def _send(self, message: object) -> None:
        assert self._process and self._process.stdin
        try:
            self._process.stdin.write(frame(encode(message)))
            self._process.stdin.flush()
        except OSError as error:
            raise ParentLost(str(error)) from error

    def start(self, job: Job, files: Files | None) -> None:
        if self._process is None:
            self.launch()
        if files is not None:
            self.folder.reset(files)
        self._journal.write_bytes(b"")
        cpu, self._memory_at_start = self._measure()
        self._last, self._charged = (cpu, time.monotonic()), 0.0
        self._send(self._backend.calibration)
        self._send(job)

    def wait(self, seconds: float) -> bool:
        assert self._process
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is not None

    def journal(self, offset: int) -> bytes:
        with self._journal.open("rb") as journal:
            journal.seek(offset, os.SEEK_SET)
            return journal.read()

    def usage(self) -> Usage:
        cpu, memory = self._measure()
        (last_cpu, last_time), now = self._last, time.monotonic()
        self._charged += max(cpu - last_cpu, (now - last_time) * _CPU_PER_SECOND)
        self._last, limit = (max(cpu, last_cpu), now), self._backend.stage.assignment.settings.memory_mb
        is_over = memory - self._memory_at_start > limit * MEGABYTE
        return Usage(
            self._charged, 0, True, f"used more than {limit:g} MB of memory (the setting `memory_mb`)" * is_over
        )

    def _measure(self) -> tuple[float, int]:
        """The process's CPU seconds and resident bytes; none once it has ended, or where psutil cannot work."""
        assert self._process
        with suppress(ImportError, NotImplementedError):
            import psutil

            with suppress(psutil.Error):
                process = psutil.Process(self._process.pid)
                return sum(process.cpu_times()[:4]), process.memory_info().rss
        return 0, 0

    def interrupt(self) -> bool:
        return False

    def end(self) -> str:
        process, self._process = self._process, None
        if process is None:
            return ""
        with suppress(OSError), process:
            process.kill()
        return f"exit status {process.returncode}"

    def dismiss(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        self.end()
