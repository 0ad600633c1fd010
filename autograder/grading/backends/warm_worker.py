"""One worker's pair of confined processes. Every job gets a fresh candidate."""

from __future__ import annotations

import json
import os
import select
import signal
import socket
import time
from contextlib import suppress

from autograder.course.model import Files
from autograder.examiner.messages import Job, encode
from autograder.grading.backends.base import Worker
from autograder.sandbox import ParentLost, Usage
from autograder.sandbox.folder import Folder
from autograder.sandbox.link import Link
from autograder.sandbox.parent import Spawner
from autograder.sandbox.tree import Tree


class WarmWorker(Worker):
    def __init__(self, candidates: Spawner, theirs: Folder, examiners: Spawner, ours: Folder) -> None:
        self._candidates, self._theirs, self._examiners, self._ours = candidates, theirs, examiners, ours
        self._line: Link | None = None  # to the examiner, while there is one
        self._examiner_is_ready = False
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
        if self._line and (job.unsealed or not self._ours.is_pristine()):
            self._end_examiner()
        if files is not None:
            self._theirs.reset({} if job.unsealed else files)
            if not self._line:
                self._ours.reset(files if job.unsealed else {})
        self._close_journal()
        self._journal, self._examiner_is_ready = os.memfd_create("journal"), False
        examiners_end, candidates_end = socket.socketpair()
        with examiners_end, candidates_end:
            if not job.unsealed:
                self._candidates.begin_child(None, [candidates_end.fileno()])
            line = self._line or self._start_examiner()
            with suppress(ParentLost):  # the examiner has died, which `wait` will see
                line.send(encode(job), [self._journal, *([] if job.unsealed else [examiners_end.fileno()])])
        if not job.unsealed:
            self._candidates.child()

    def _start_examiner(self) -> Link:
        ours, theirs = socket.socketpair()
        self._line = Link(ours)
        with theirs:
            self._examiners.begin_child(None, [theirs.fileno()])
        self._examiners.child()
        return self._line

    def wait(self, seconds: float) -> bool:
        assert self._line
        if not self._serve_until_readable(self._line.connection.fileno(), seconds):
            return False
        with suppress(OSError):
            self._examiner_is_ready = bool(self._line.connection.recv(64)) and self._candidates.tree is not None
        return True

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
        if not self._examiner_is_ready:
            statuses.append(self._end_examiner())
        if statuses[0] >= 0:
            return f"exit status {statuses[0]}"
        return "" if statuses[0] == -signal.SIGKILL else signal.strsignal(-statuses[0]) or ""

    def _end_examiner(self) -> int:
        self._hang_up()
        return self._examiners.end_child()

    def _hang_up(self) -> None:
        line, self._line = self._line, None
        if line:
            line.connection.close()

    def _close_journal(self) -> None:
        journal, self._journal = self._journal, -1
        if journal >= 0:
            os.close(journal)

    def dismiss(self) -> None:
        self._candidates.dismiss()
        self._examiners.dismiss()

    def close(self) -> None:
        self._candidates.close()
        self._examiners.close()
        self._hang_up()
        self._close_journal()
