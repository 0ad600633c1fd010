"""A pool of workers for one assignment. Each is lent to one thread at a time, and started when first needed."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from autograder.grading.backends.base import FOR_GRADING, Backend, Worker, WorkerKind
from autograder.sandbox import ParentLost

_WORKERS_PER_SLOT = 3  # each holds its own copy of the packages that it has loaded

# Runs one job at a time. It has numbered workers by their kind, the last used last.
_Slot = dict[WorkerKind, tuple[int, Worker]]


class WorkerPool:
    """`size` jobs run at once."""

    def __init__(self, backend: Backend, size: int) -> None:
        self.backend = backend
        self._changed = threading.Condition()
        self._workers: list[Worker] = []
        self._slots: list[_Slot] = [{} for _ in range(size)]
        self._idle = list(reversed(range(size)))
        self._dismissed = False

    def _start_worker(self, number: int, kind: WorkerKind = FOR_GRADING) -> Worker:
        worker = self.backend.worker(number, kind)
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
    def worker(self, kind: WorkerKind = FOR_GRADING) -> Iterator[Worker]:
        """Borrow a worker of this kind, waiting until one is free."""
        with self._changed:
            self._changed.wait_for(lambda: self._dismissed or self._idle)
            if self._dismissed:
                raise ParentLost("the pool is closed")
            self._idle.remove(place := max(reversed(self._idle), key=lambda place: kind in self._slots[place]))
        try:
            yield self._worker_in(place, kind)
        finally:
            with self._changed:
                self._idle.append(place)
                self._changed.notify_all()

    def _worker_in(self, place: int, kind: WorkerKind) -> Worker:
        slot, size = self._slots[place], len(self._slots)
        if kind not in slot:
            if len(slot) == _WORKERS_PER_SLOT:
                _, oldest = slot.pop(next(iter(slot)))
                with self._changed:
                    self._workers.remove(oldest)
                oldest.close()
            free = set(range(place, size * _WORKERS_PER_SLOT, size)) - {number for number, _ in slot.values()}
            slot[kind] = min(free), self._start_worker(min(free), kind)
        slot[kind] = slot.pop(kind)
        return slot[kind][1]

    def dismiss(self) -> None:
        """Cut every job short, and wait until every borrowed worker is back. Safe from any thread."""
        with self._changed:
            self._dismissed = True
            self.backend.dismiss()
            for worker in self._workers:
                worker.dismiss()
            self._changed.notify_all()
            self._changed.wait_for(lambda: len(self._idle) == len(self._slots))

    def close(self) -> None:
        """Free the processes and folders. Call it after `dismiss`, once no thread uses the backend."""
        for worker in self._workers:
            worker.close()
        self.backend.close()
