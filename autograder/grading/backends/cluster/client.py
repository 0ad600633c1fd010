"""The coordinator's side: admits workers, hands each submission to one, and tries again where one is lost."""

from __future__ import annotations

import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from autograder.course.model import Assignment, Files
from autograder.errors import AutograderError
from autograder.examiner.messages import encode
from autograder.grading.backends.cluster import worker
from autograder.grading.base_grader import BaseGrader
from autograder.grading.fingerprint import software
from autograder.grading.scoring import ungraded
from autograder.results import Outline, Result, Status, load

T = TypeVar("T")
_CONNECT_SECONDS = 15
_WAIT_FOR_WORKERS = 600  # a batch queue may be slow to start them
_LOOK_EVERY = 0.5
_TRIES = 5
_log = logging.getLogger("autograder")


class _WorkerLost(Exception):
    pass


class ClusterGrader(BaseGrader):
    """Grades on the Dask cluster at `address`. `jobs` caps the submissions under way."""

    def __init__(self, address: str, assignment: Assignment, *, jobs: int | None = None, **options: Any) -> None:
        super().__init__(assignment, **options)
        self._address, self._encoded_assignment, self._jobs = address, encode(assignment), jobs
        self._key = uuid.uuid4().hex
        self._changed = threading.Condition()
        self._threads: dict[str, int] = {}  # of each admitted worker
        self._load: Counter[str] = Counter()
        self._present: set[str] = set()
        self._refused: dict[str, str] = {}
        self._outline: Outline | None = None
        self._first = threading.Lock()
        self._failure = ""

    def _start(self) -> None:
        try:
            self._client = Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise AutograderError(
                f"No Dask scheduler answers at {self._address}: {error}. Check the address and its TLS settings."
            ) from error
        threading.Thread(target=self._watch_workers, daemon=True).start()

    def _stop(self) -> None:
        self._fail("the run has ended")
        with suppress(Exception):  # the cluster may be gone
            self._client.run(
                worker.end, self._key, workers=sorted(self._present - self._refused.keys()), on_error="ignore"
            )
        self._client.close()

    def _fail(self, reason: str) -> None:
        with self._changed:
            self._failure = self._failure or reason
            self._changed.notify_all()

    def _watch_workers(self) -> None:
        """Admit workers as they join, and fail the run if none is fit."""
        last_seen = time.monotonic()
        while not self._failure:
            try:
                present: dict[str, int] = self._client.nthreads()
            except Exception as error:
                return self._fail(f"the scheduler was lost ({error})")
            with self._changed:
                joined, self._present = present.keys() - self._present, set(present)
                for address in joined:
                    threading.Thread(target=self._admit, args=[address, present[address]], daemon=True).start()
                self._threads = {address: n for address, n in self._threads.items() if address in present}
            if self._present - self._refused.keys():
                last_seen = time.monotonic()
            elif present and self._outline is None:
                self._fail("every worker was refused.\n" + "\n".join(f"{a}: {why}" for a, why in self._refused.items()))
            elif time.monotonic() - last_seen > _WAIT_FOR_WORKERS:
                self._fail(f"it has had no fit worker for {_WAIT_FOR_WORKERS} s")
            time.sleep(_LOOK_EVERY)
        return None

    def _admit(self, address: str, threads: int) -> None:
        try:
            refusal = self._unfit(address) or self._begin(address, threads)
        except _WorkerLost:
            self._present.discard(address)  # if it is there after all, it is asked again
            return
        except Exception as error:
            refusal = f"it cannot run autograder ({type(error).__name__}: {error})"
        with self._changed:
            if refusal:
                self._refused[address] = refusal
                _log.warning("Worker %s is refused: %s", address, refusal)
            else:
                self._threads[address] = threads
            self._changed.notify_all()

    def _unfit(self, address: str) -> str:
        """Asked before any hidden test is sent."""
        theirs, lack = self._call(address, worker.describe)
        if lack and self._sandbox:
            return f"it has no sandbox. {lack}"
        there, here = sorted(set(theirs) - set(software())), sorted(set(software()) - set(theirs))
        if there or here:
            return (
                f"its packages differ (only there: {', '.join(there[:8]) or 'none'}; "
                f"only here: {', '.join(here[:8]) or 'none'}). Install the same versions on both."
            )
        return ""

    def _begin(self, address: str, threads: int) -> str:
        """Start a grader on a worker. Returns why the worker is refused, if it is."""

        def begin() -> tuple[Outline | None, str]:
            options: dict[str, Any] = {"sandbox": self._sandbox, "allow_unsealed": self._allow_unsealed}
            options.update(secrets=self._secrets, time_limits=self.time_limits, jobs=threads)
            outline, refusal = self._call(address, worker.begin, self._key, self._encoded_assignment, options)
            return (None, refusal) if refusal else (load(outline, Outline), "")

        with self._first:  # the first worker's time limits hold for all
            if self._outline is None:
                self._outline, refusal = begin()
                if self._outline:
                    self.time_limits = self._outline.time_limits
                return refusal
        outline, refusal = begin()
        return refusal or (
            "" if outline and _held(outline) == _held(self._outline) else "the reference fares differently on it"
        )

    def _call(self, address: str, function: Callable[..., T], *arguments: Any) -> T:
        # Bound in a partial, so that Dask does not search the arguments for keys and tasks.
        task = self._client.submit(
            partial(function, *arguments), workers=[address], key=f"autograder-{uuid.uuid4().hex}"
        )
        while address in self._present and not self._failure:
            try:
                value: T = task.result(timeout=2 * _LOOK_EVERY)
                return value
            except TimeoutError:
                continue
            except (KilledWorker, CancelledError):
                break
        task.release()
        raise _WorkerLost

    def _wait_for_a_worker(self) -> None:
        self._changed.wait_for(lambda: self._failure or self._threads)
        if self._failure:
            raise AutograderError(f"The cluster at {self._address} cannot grade: {self._failure}")

    @property
    def outline(self) -> Outline:
        self.start()
        with self._changed:
            if self._outline is None:
                self._wait_for_a_worker()
        assert self._outline
        return self._outline

    def grade(self, files: Files) -> Result:
        if answer := self._on_a_worker(worker.grade, files):
            return load(answer, Result)
        return ungraded(self.outline, Status.GRADER_ERROR, f"{_TRIES} workers in turn were lost while grading this.")

    def cross_check(self, files: Files) -> dict[str, Status]:
        return load(self._on_a_worker(worker.cross_check, files) or b"{}", dict[str, Status])

    def _on_a_worker(self, function: Callable[[str, Files], bytes], files: Files) -> bytes | None:
        """None if every worker that tried was lost."""
        self.start()
        for _ in range(_TRIES):
            with self._changed:
                self._changed.wait_for(lambda: self._failure or self._least_busy())
                self._wait_for_a_worker()
                self._load[address := self._least_busy()] += 1
            try:
                return self._call(address, function, self._key, files)
            except _WorkerLost:
                time.sleep(_LOOK_EVERY)
            finally:
                with self._changed:
                    self._load[address] -= 1
                    self._changed.notify()
        return None

    def _least_busy(self) -> str:
        """Empty while each has one submission waiting behind each that it is grading."""
        share, address = min(((self._load[a] / n, a) for a, n in self._threads.items()), default=(2, ""))
        return address if share < 2 else ""

    def _threads_needed(self) -> int:
        return self._jobs or max(64, 2 * sum(self._client.nthreads().values()))


def _held(outline: Outline) -> list[str]:
    return [check.id for question in outline.questions for check in question.checks if check.broken or check.unsealable]
