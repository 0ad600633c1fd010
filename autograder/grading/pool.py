"""A pool of workers for one assignment. Each is lent to one thread at a time, and started when first needed."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from autograder.grading.backends.base import Backend, Worker
from autograder.sandbox import ParentLost


class WorkerPool:
    def __init__(self, backend: Backend, size: int) -> None:
        self.backend = backend
        self._changed = threading.Condition()
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._unused_numbers = list(reversed(range(size)))
        self._lent = 0
        self._dismissed = False

    def _start_worker(self, number: int) -> Worker:
        worker = self.backend.worker(number)
        with self._changed:
            self._workers.append(worker)
            if self._dismissed:
                worker.dismiss()
        return worker

    @contextmanager
    def calibration_worker(self) -> Iterator[Worker]:
        """A worker for the reference's run. It is not kept, since later workers must start with what that run shows."""
        with closing(self._start_worker(0)) as worker:
            yield worker

    @contextmanager
    def worker(self) -> Iterator[Worker]:
        """Borrow a worker, waiting until one is free."""
        with self._changed:
            self._changed.wait_for(lambda: self._dismissed or self._idle or self._unused_numbers)
            if self._dismissed:
                raise ParentLost("the pool is closed")
            self._lent += 1
            worker, number = (self._idle.pop(), -1) if self._idle else (None, self._unused_numbers.pop())
        try:
            worker = worker or self._start_worker(number)
            yield worker
        finally:
            with self._changed:
                self._lent -= 1
                if worker:
                    self._idle.append(worker)
                else:
                    self._unused_numbers.append(number)
                self._changed.notify_all()

    def dismiss(self) -> None:
        """Cut every job short, and wait until every borrowed worker is back. Safe from any thread."""
        with self._changed:
            self._dismissed = True
            self.backend.dismiss()
            for worker in self._workers:
                worker.dismiss()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._lent)

    def close(self) -> None:
        """Free the processes and folders. Call it after `dismiss`, once no thread uses the backend."""
        for worker in self._workers:
            worker.close()
        self.backend.close()
