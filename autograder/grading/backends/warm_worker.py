"""One worker's pair of confined processes. Every job gets a fresh candidate and a fresh examiner."""

from __future__ import annotations

import json
import os
import select
import signal
import socket
import time

from autograder.course.model import Files
from autograder.examiner.messages import Job, encode
from autograder.grading.backends.base import Worker
from autograder.sandbox import ParentLost, Usage
from autograder.sandbox.folder import Folder
from autograder.sandbox.parent import Spawner
from autograder.sandbox.tree import Tree


class WarmWorker(Worker):
    def __init__(self, candidates: Spawner, theirs: Folder, examiners: Spawner, ours: Folder) -> None:
        self._candidates, self._theirs, self._examiners, self._ours = candidates, theirs, examiners, ours
        self._exited = -1  # becomes readable when the examiner has exited
        self._journal = -1

    def _sides(self) -> list[tuple[Tree, Folder]]:
        """The student's comes first."""
        sides = ((self._candidates.tree, self._theirs), (self._examiners.tree, self._ours))
        return [(tree, folder) for tree, folder in sides if tree]

    def probe(self, request: object) -> dict[str, bool]:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self._candidates.begin_child(request, [theirs.fileno()])
            self._candidates.child()
            self._serve_until_readable(ours.fileno(), 60)
            self._candidates.end_child()
            if not (answer := ours.recv(1 << 20)):
                raise ParentLost("the probe died")
        promises: dict[str, bool] = json.loads(answer)
        return promises

    def start(self, job: Job, files: Files | None) -> None:
        if files is not None:
            self._theirs.reset({} if job.unsealed else files)
            self._ours.reset(files if job.unsealed else {})
        self._close_descriptors()
        self._journal = os.memfd_create("journal")
        self._exited, held_by_examiner = os.pipe()
        examiners_end, candidates_end = socket.socketpair()
        with examiners_end, candidates_end, open(held_by_examiner, "wb"):
            if not job.unsealed:
                self._candidates.begin_child(None, [candidates_end.fileno()])
            bridge = [] if job.unsealed else [examiners_end.fileno()]
            self._examiners.begin_child(encode(job), [held_by_examiner, self._journal, *bridge])
        self._examiners.child()
        if not job.unsealed:
            self._candidates.child()

    def wait(self, seconds: float) -> bool:
        return self._serve_until_readable(self._exited, seconds)

    def _serve_until_readable(self, awaited: int, seconds: float) -> bool:
        watch, asking = select.poll(), {tree.listener: tree for tree, _ in self._sides() if tree.listener is not None}
        for descriptor in (awaited, *asking):
            watch.register(descriptor, select.POLLIN)
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            for descriptor, events in watch.poll(left * 1000):
                if descriptor == awaited:
                    return True
                if events & select.POLLIN:
                    asking[descriptor].answer_request()
                else:
                    watch.unregister(descriptor)
        return False

    def journal(self, offset: int) -> bytes:
        return os.pread(self._journal, os.fstat(self._journal).st_size - offset, offset)

    def usage(self) -> Usage:
        usages = [tree.usage(folder) for tree, folder in self._sides()]
        breach = next((each.breach for each in usages if each.breach), "")
        return Usage(sum(each.cpu for each in usages), any(each.runnable for each in usages), breach)

    def interrupt(self) -> bool:
        self._sides()[0][0].send(signal.SIGINT)
        return True

    def end(self) -> str:
        statuses = [self._candidates.end_child()] if self._candidates.tree else []
        statuses.append(self._examiners.end_child())
        if statuses[0] >= 0:
            return f"exit status {statuses[0]}"
        return "" if statuses[0] == -signal.SIGKILL else signal.strsignal(-statuses[0]) or ""

    def _close_descriptors(self) -> None:
        for descriptor in (self._journal, self._exited):
            if descriptor >= 0:
                os.close(descriptor)
        self._journal = self._exited = -1

    def dismiss(self) -> None:
        self._candidates.dismiss()
        self._examiners.dismiss()

    def close(self) -> None:
        self._candidates.close()
        self._examiners.close()
        self._close_descriptors()
