"""The examiner's process: a warm parent whose children each run one job, or a cold one that runs its own."""

from __future__ import annotations

import json  # noqa: F401 - an unsealed run needs it, and by then an assignment's own file could hide it
import linecache
import os
import sys
import warnings
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from autograder.bridge.ambient import fix_entropy
from autograder.bridge.warm_up import warm_up
from autograder.candidate.preload import preload, silence_self_checks
from autograder.errors import AutograderError
from autograder.examiner import behaviour, hooks
from autograder.examiner.context import Suite
from autograder.examiner.differences import difference, wrong_entries
from autograder.examiner.endpoint import Bridge
from autograder.examiner.messages import Calibration, Catalogue, Job, Setup, decode, encode, printable, write_event
from autograder.examiner.run import NotebookRun, open_bridge
from autograder.framing import read_frame


def _explain_a_difference(actual: Any, expected: Any) -> None:
    difference(actual, expected), list(wrong_entries(actual, expected, 10))
    behaviour.short(actual), behaviour.digest([(("call",), actual)], AssertionError())


class Examiners:
    def __init__(self) -> None:
        self._calibration = Calibration()
        fix_entropy()
        silence_self_checks()

    def prepare(self, request: Any) -> bytes | None:
        """First the assignment's tests, later what the reference's run showed."""
        topic, data = request
        if topic == "calibration":
            self._calibration = decode(data, Calibration)
            preload(self._calibration.modules)
            return None
        self._setup = decode(data, Setup)
        suite_class = resolve_name(self._setup.suite)  # before the assignment's own modules could hide any
        os.chdir(self._setup.assignment_dir)
        sys.path.insert(0, self._setup.assignment_dir)
        warnings.filterwarnings("ignore", "(?s).*")  # unlike any filter that a test might look for
        hooks.install(self._setup)
        try:
            self._suite: Suite = suite_class(self._setup)
        except AutograderError as error:
            return encode(Catalogue(problem=printable(str(error), 20_000)))
        for file in (file for folder in self._setup.folders for file in Path(folder).rglob("*test*.py")):
            linecache.getlines(str(file))  # for the tracebacks of every child
        return encode(Catalogue(self._suite.checks))

    def settle(self, candidate_folder: str, descriptors: list[int]) -> None:
        self._bridge = open_bridge(self._setup, self._suite, descriptors[2], candidate_folder)

    def run(self, request: Any, descriptors: list[int]) -> None:
        """Run one job. The first descriptor stays open until this process exits, which tells the supervisor."""
        job = decode(request, Job)
        self.run_job(job, descriptors[1], None if job.unsealed else self._bridge)

    def run_job(self, job: Job, journal: int, bridge: Bridge | None) -> None:
        """Without a bridge, the student's code runs in this very process."""
        suite = self._suite
        if job.search:
            from autograder.examiner.examples.suites import suite_for  # here, so that grading never loads it

            suite = suite_for(job.search, suite)
        run = NotebookRun(self._setup, suite, self._calibration, job, partial(write_event, journal))
        if bridge is not None:
            run.run_sealed(bridge)
            return
        # Here, so that a sealed run never loads it. Where every student needs it, `prepare` has imported it.
        from autograder.candidate.requests import Requests
        from autograder.candidate.shell import Shell

        shell = Shell()
        requests = Requests(shell)
        sys.modules["__main__"] = shell.module
        sys.argv[:] = ["notebook"]
        sys.path[sys.path.index(self._setup.assignment_dir)] = ""
        run.run_beside(shell, requests)


def _cold(journal: str, folder: str) -> None:
    """Needs neither fork nor a sandbox. Messages come on standard input."""
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)

    def order() -> bytes:
        try:
            return read_frame(orders.read)
        except EOFError:
            os._exit(0)

    if sys.platform == "linux":  # as where it is graded
        from autograder.sandbox.private_multiprocessing import adapt_multiprocessing, reserve_addresses_at_each_fork

        adapt_multiprocessing()
        reserve_addresses_at_each_fork()
    examiners = Examiners()
    with answers:
        answers.write(examiners.prepare(("setup", order())) or b"")
    examiners.prepare(("calibration", order()))
    job = decode(order(), Job)
    os.chdir(folder)
    examiners.run_job(job, os.open(journal, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)), None)
    os._exit(0)


if __name__ == "__main__":
    _this_module = sys.modules["__main__"]  # a student's takes its place
    if sys.argv[1] == "cold":
        _cold(*sys.argv[2:])
    else:
        from autograder.sandbox.server import serve

        warm_up(_explain_a_difference)
        serve(Examiners())
