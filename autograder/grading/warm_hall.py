"""The fast, sealed way: every sitting gets a fresh examiner and a fresh candidate, each forked from a warm parent."""

from __future__ import annotations

import json
import os
import select
import signal
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import takewhile

from autograder.candidate.statements import imported_modules
from autograder.candidate.ways import GIVEN
from autograder.course.model import Assignment, Files, Role
from autograder.grading import machine
from autograder.grading.hall import Desk, Hall
from autograder.grading.protocol import Catalogue, Job, Record, decode, encode
from autograder.sandbox import Usage, landlock
from autograder.sandbox.confinement import MEGABYTE, Confinement, Limits, interpreter_paths
from autograder.sandbox.folder import Folder
from autograder.sandbox.parent import Spawner, WarmParent
from autograder.sandbox.seccomp import Filter, compile_filter
from autograder.sandbox.tree import Tree

_EXAMINERS_EXTRA = 2048 * MEGABYTE  # room for copies of what the student's code returns


class WarmHall(Hall):
    sealed = True

    def __init__(
        self,
        assignment: Assignment,
        reference: list[tuple[str, str]],
        visible: bool,
        seed: int,
        sandboxed: bool,
        secrets: Sequence[str],
        jobs: int,
    ) -> None:
        super().__init__(assignment, reference, visible, seed)
        self._sandboxed, self._secrets, self._ready = sandboxed, secrets, False
        self._packages = machine.extra_packages(secrets)
        # The two sides of a sitting take turns, and do so faster on one core. Fewer workers are left free to move.
        self._cores = machine.cores() if jobs >= len(machine.cores()) else []
        environment = machine.environment(self.scratch, self._packages)
        self.examiners = WarmParent("autograder.grading.examiner", environment, self.scratch)
        self.candidates = WarmParent("autograder.candidate", environment, self.scratch)
        self.filter: Filter | None = None
        self.prelude: list[tuple[str, str]] = []
        self._reference = reference

    def catalogue(self) -> Catalogue:
        templates = self.assignment.templates
        cells = [
            cell for template in templates for cell in template.cells if cell.kind == "code" and cell.source.strip()
        ]
        always_run = [cell.master or cell.source for cell in cells if cell.role in (Role.GIVEN, Role.ANSWER)]
        always_run += [source for source, _ in self._reference]
        modules = [name for source in always_run for name in imported_modules(source)]
        modules += self.assignment.settings.preload
        self.candidates.begin_preparing([modules, [cell.source for cell in cells if cell.role is not Role.TEST]])
        self.examiners.begin_preparing(["setup", encode(self.setup)])
        if len(templates) == 1:
            leading = takewhile(lambda cell: cell.role is Role.GIVEN, (c for c in cells if c.role is not Role.TRY_IT))
            self.prelude = [] if self.assignment.editable else [(cell.source, GIVEN) for cell in leading]
        self.filter = compile_filter(landlock.abi()) if self._sandboxed else None
        self.candidates.prepared()
        catalogue: Catalogue = decode(self.examiners.prepared(), Catalogue)
        self._ready = True
        return catalogue

    def adopt(self, record: Record, candidate_modules: list[str]) -> None:
        self.candidates.begin_preparing([candidate_modules, []])
        self.examiners.begin_preparing(["record", encode(record)])
        self.candidates.prepared()
        self.examiners.prepared()

    def confinement(self, readable: Sequence[str], writable: Sequence[str], extra: int = 0) -> Confinement:
        settings = self.assignment.settings
        limits = Limits(
            int(settings.memory_mb * MEGABYTE) + extra, int(settings.disk_mb * MEGABYTE) + extra, settings.processes
        )
        shared = (*interpreter_paths(), *self._packages, machine.font_cache(), *readable)
        return Confinement(shared, tuple(writable), limits, landlock.abi(), self.filter)

    def desk(self, number: int) -> WarmDesk:
        return WarmDesk(self, number, self._cores[number % len(self._cores)] if self._cores else None)

    def probe(self, desk: WarmDesk) -> dict[str, bool]:
        canary = self.stage / "canary"
        canary.write_text("only the examiner may read this")
        return desk.probe([str(canary), os.getpid(), [path for path in self._secrets if os.path.exists(path)]])

    def dismiss(self) -> None:
        self.examiners.dismiss()
        self.candidates.dismiss()

    def close(self) -> None:
        self.dismiss()
        for parent in (self.examiners, self.candidates):
            parent.close(patience=2 if self._ready else 0)
        super().close()


class WarmDesk(Desk):
    def __init__(self, hall: WarmHall, number: int, core: int | None) -> None:
        self._files = hall.assignment.files
        self._theirs = Folder(hall.scratch / f"desk-{number}" / "work", self._files)
        self._ours = Folder(hall.scratch / f"desk-{number}" / "tests", self._files)
        theirs, ours = str(self._theirs.path), str(self._ours.path)
        self._trees: list[Tree] = []
        self._used: list[Spawner] = []
        with ExitStack() as undo:
            confinement = hall.confinement([str(hall.stage)], [ours, theirs], _EXAMINERS_EXTRA)
            self._examiners = hall.examiners.spawner(confinement, core, theirs)
            undo.callback(self._examiners.close)
            while True:
                prelude = hall.prelude
                self._candidates = hall.candidates.spawner(
                    hall.confinement([], [theirs]), core, [prelude, hall.setup.seed]
                )
                undo.callback(self._candidates.close)
                if (self._candidates.settled() and self._theirs.is_pristine()) or not prelude:
                    break
                hall.prelude = []  # it leaves files, threads or errors, so each student runs it afresh
                self._candidates.close()
            self._examiners.settled()
            undo.pop_all()
        self._journal = self._finished = -1

    def probe(self, request: object) -> dict[str, bool]:
        reading, writing = os.pipe()
        with open(reading, "rb") as answers:
            try:
                self._candidates.begin_child(request, [writing])
            finally:
                os.close(writing)
            self._used, self._trees, self._finished = [self._candidates], [self._candidates.child()], os.dup(reading)
            self.wait(30, select.POLLIN)
            self.end()
            promises: dict[str, bool] = json.loads(answers.read() or '{"runs at all": false}')
        return promises

    def start(self, job: Job, files: Files | None) -> None:
        self._unsealed = job.unsealed
        if files is not None:
            self._theirs.reset({} if job.unsealed else files)
            self._ours.reset(files if job.unsealed else {})
        self._close_descriptors()
        self._journal, orders = os.memfd_create("journal"), os.memfd_create("job")
        self._finished, open_until_exit = os.pipe()
        ends = [] if job.unsealed else [end.detach() for end in socket.socketpair()]
        try:
            self._used = [self._examiners] if job.unsealed else [self._candidates, self._examiners]
            if ends:
                self._candidates.begin_child(None, ends[1:])
            os.write(orders, encode(job))
            self._examiners.begin_child(None, [orders, self._journal, open_until_exit, *ends[:1]])
        finally:
            for descriptor in (orders, open_until_exit, *ends):
                os.close(descriptor)
        self._trees = [spawner.child() for spawner in self._used]

    def wait(self, seconds: float, awaited: int = 0) -> bool:
        watch, asking = select.poll(), {tree.listener: tree for tree in self._trees if tree.listener is not None}
        watch.register(self._finished, awaited)
        for listener in asking:
            watch.register(listener, select.POLLIN)
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            for descriptor, events in watch.poll(left * 1000):
                if descriptor == self._finished:
                    return True
                if events & select.POLLIN:
                    asking[descriptor].answer_request()
                else:
                    watch.unregister(descriptor)
        return False

    def journal(self, offset: int) -> bytes:
        return os.pread(self._journal, os.fstat(self._journal).st_size - offset, offset)

    def usage(self) -> Usage:
        folders = [self._ours] if self._unsealed else [self._theirs, self._ours]
        usages = [tree.usage(folder) for tree, folder in zip(self._trees, folders, strict=True)]
        breach = next((each.breach for each in usages if each.breach), "")
        return Usage(sum(each.cpu for each in usages), any(each.runnable for each in usages), breach)

    def interrupt(self) -> bool:
        self._trees[0].send(signal.SIGINT)
        return True

    def end(self) -> str:
        for spawner in self._used:
            spawner.begin_ending()
        status = [spawner.ended() for spawner in self._used][0]
        if status >= 0:
            return f"exit status {status}"
        return "" if status == -signal.SIGKILL else signal.strsignal(-status) or ""

    def _close_descriptors(self) -> None:
        for descriptor in (self._journal, self._finished):
            if descriptor >= 0:
                os.close(descriptor)
        self._journal = self._finished = -1

    def dismiss(self) -> None:
        self._candidates.dismiss()
        self._examiners.dismiss()

    def close(self) -> None:
        self._candidates.close()
        self._examiners.close()
        self._close_descriptors()
