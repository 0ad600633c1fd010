"""The fast, sealed backend: every job gets a fresh examiner and a fresh candidate, forked from warm parents."""

from __future__ import annotations

import json
import os
import select
import signal
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import takewhile

from autograder.bridge import OUT_OF_MEMORY, OUT_OF_MEMORY_STATUS
from autograder.candidate.plan import CellMode, RunPlan
from autograder.course.model import Files, Role
from autograder.examiner.messages import Calibration, Catalogue, Job, decode, encode
from autograder.grading import machine
from autograder.grading.backends.base import FOR_GRADING, Backend, Worker, WorkerKind
from autograder.grading.backends.stage import Stage
from autograder.pysource.statements import imported_modules
from autograder.sandbox import MEGABYTE, Limits, ParentLost, Usage
from autograder.sandbox.canaries import Canaries
from autograder.sandbox.confinement import Access, Confinement, Identity
from autograder.sandbox.folder import Folder
from autograder.sandbox.jail import Jail
from autograder.sandbox.kernel import memory_file
from autograder.sandbox.parent import Spawner, WarmParent
from autograder.sandbox.readable import interpreter_paths, outermost
from autograder.sandbox.scratch import claim_scratch

_EXAMINERS_EXTRA = 2048 * MEGABYTE  # room for copies of what the student's code returns
_SANDBOX_TEST_SECONDS = 60


class WarmBackend(Backend):
    """`secrets` are paths that no student's code may read. `jobs` is how many workers there will be."""

    sealed = True

    def __init__(self, stage: Stage, confinement: Confinement, secrets: Sequence[str], jobs: int) -> None:
        scratch, self._claim = claim_scratch()
        super().__init__(stage, scratch)
        self.assignment = stage.assignment
        self._confinement, self._secrets, self._ready = confinement, secrets, False
        # An examiner and its candidate take turns, and do so faster on one core. Fewer workers are left free to move.
        self._cores = machine.cores() if jobs >= len(machine.cores()) else []
        self._wants_huge_pages = machine.has_spare_memory()
        private = [*secrets, str(scratch)]
        environment = machine.environment(scratch, private)
        machine.provide_font_list(environment)
        readable = [*interpreter_paths(), *machine.extra_packages(private), *machine.extra_libraries(private)]
        readable.append(environment["MPLCONFIGDIR"])
        self._readable = outermost(readable)
        self._jail = Jail(scratch, readable, stage.path) if confinement.needs_jail else None
        self._canaries = Canaries(stage.path)
        self._examiners = WarmParent("autograder.examiner", environment, scratch)
        self._candidates = WarmParent("autograder.candidate", environment, scratch)
        # The leading given cells, which each spawner runs once, by whether its worker shows outputs.
        self._preludes: dict[bool, list[tuple[str, str]]] = {}

    def catalogue(self) -> Catalogue:
        templates = self.assignment.templates
        cells = [
            cell for template in templates for cell in template.cells if cell.kind == "code" and cell.source.strip()
        ]
        always_run = [cell.full_source for cell in cells if cell.role in (Role.GIVEN, Role.ANSWER)]
        always_run += [source for source, _ in self.stage.reference]
        modules = [name for source in always_run for name in imported_modules(source)]
        modules[:0] = self.assignment.settings.preload  # first, since one may stand in for a package
        self._candidates.begin_preparing([modules, [cell.source for cell in cells if cell.role is not Role.TEST]])
        self._examiners.begin_preparing(["setup", encode(self.stage.setup)])
        if len(templates) == 1 and not self.assignment.editable:
            modes = {Role.GIVEN: CellMode.GIVEN.value, Role.TRY_IT: CellMode.TRY_IT.value}
            leading = [(cell.source, modes[cell.role]) for cell in takewhile(lambda cell: cell.role in modes, cells)]
            self._preludes = {True: leading, False: [cell for cell in leading if cell[1] == CellMode.GIVEN]}
        self._candidates.prepared()
        catalogue: Catalogue = decode(self._examiners.prepared(), Catalogue)
        self._ready = True
        return catalogue

    def adopt(self, calibration: Calibration, candidate_modules: list[str]) -> None:
        self._candidates.begin_preparing([candidate_modules, []])
        self._examiners.begin_preparing(["calibration", encode(calibration)])
        self._candidates.prepared()
        self._examiners.prepared()

    def _access(
        self, who: Identity | None, readable: Sequence[str], writable: Sequence[Folder], extra: int = 0
    ) -> Access:
        settings = self.assignment.settings
        limits = Limits(
            int(settings.memory_mb * MEGABYTE) + extra, int(settings.disk_mb * MEGABYTE) + extra, settings.processes
        )
        folders = tuple(str(folder.path) for folder in writable)
        return Access((*self._readable, *readable), folders, limits, str(self.scratch), who)

    def worker(self, number: int, kind: WorkerKind = FOR_GRADING) -> WarmWorker:
        home = self.scratch / f"worker-{number}"
        candidate, examiner = self._jail.identities(home) if self._jail else (None, None)
        theirs, ours = (
            Folder(home / name, self.assignment.files | more)
            for name, more in (("work", {}), ("tests", self.assignment.hidden_data))
        )
        core = self._cores[number % len(self._cores)] if self._cores else None
        with ExitStack() as undo:

            def start(parent: WarmParent, access: Access, request: object) -> Spawner:
                return undo.enter_context(closing(parent.spawner(self._confinement, access, core, request)))

            access = self._access(examiner, [str(self.stage.path)], [ours, theirs], _EXAMINERS_EXTRA)
            examiners = start(self._examiners, access, str(theirs.path))
            packages, shows = kind
            while True:
                prelude, plan = self._preludes.get(shows, []), encode(RunPlan(reseeding=self.assignment.reseeding))
                access = self._access(candidate, [], [theirs])
                candidates = start(self._candidates, access, [prelude, self.stage.setup.seed, plan, packages, shows])
                if (candidates.settled() and theirs.is_pristine()) or not prelude:
                    break
                if not packages:
                    self._preludes[shows] = []  # it leaves files, threads or errors, so each student runs it afresh
                packages = ()
                candidates.close()
                theirs.reset({})
            examiners.settled()
            if self._jail:
                self._jail.take_in(theirs, ours)
            if self._wants_huge_pages:  # while this first worker runs the reference
                self._wants_huge_pages = False
                self._examiners.use_huge_pages()
                self._candidates.use_huge_pages()
            undo.pop_all()
        return WarmWorker(candidates, theirs, examiners, ours)

    def test_sandbox(self, worker: Worker) -> dict[str, bool]:
        if not self._confinement.is_sandbox:
            return {}
        assert isinstance(worker, WarmWorker)
        return self._canaries.test(worker.test_sandbox, worker.folder.path.with_name("tests"), self._secrets)

    def dismiss(self) -> None:
        self._examiners.dismiss()
        self._candidates.dismiss()

    def close(self) -> None:
        self.dismiss()
        for parent in (self._examiners, self._candidates):
            parent.close(patience=2 if self._ready else 0)
        if self._jail:
            self._jail.close()
        super().close()
        self._claim.close()


class WarmWorker(Worker):
    """Two spawners, each with its own folder."""

    def __init__(self, candidates: Spawner, folder: Folder, examiners: Spawner, examiners_folder: Folder) -> None:
        self._candidates, self.folder = candidates, folder
        self._examiners, self._examiners_folder = examiners, examiners_folder
        self._exited = -1  # becomes readable when the examiner has exited
        self._journal = -1

    def _sides(self) -> list[Spawner]:
        """Those that have a child. The one that runs the student's code comes first."""
        return [spawner for spawner in (self._candidates, self._examiners) if spawner.child_pid]

    def test_sandbox(self, request: object) -> dict[str, bool]:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self._candidates.begin_child(request, [theirs.fileno()], runs_student_code=True)
            self._candidates.await_child(self.folder.given_size)
            self._candidates.watch_child()
            for _ in range(_SANDBOX_TEST_SECONDS):
                if _is_readable(ours.fileno(), 1):
                    break
                self._candidates.usage()  # raises if the monitor has died
            self._candidates.end_child()
            if not (answer := ours.recv(1 << 20)):
                raise ParentLost("the test of the sandbox died")
        promises: dict[str, bool] = json.loads(answer)
        return promises

    def start(self, job: Job, files: Files | None) -> None:
        if files is not None:
            self.folder.reset({} if job.unsealed else files)
            self._examiners_folder.reset(files if job.unsealed else {})
        self._close_descriptors()
        self._journal = memory_file("journal")
        self._exited, held_by_examiner = os.pipe()
        examiners_end, candidates_end = socket.socketpair()
        with examiners_end, candidates_end, open(held_by_examiner, "wb"):
            if not job.unsealed:
                self._candidates.begin_child(None, [candidates_end.fileno()], runs_student_code=True)
            descriptors = [held_by_examiner, self._journal, *([] if job.unsealed else [examiners_end.fileno()])]
            self._examiners.begin_child(encode(job), descriptors, runs_student_code=job.unsealed)
        self._examiners.await_child(self._examiners_folder.given_size)
        if not job.unsealed:
            self._candidates.await_child(self.folder.given_size)

    def wait(self, seconds: float) -> bool:
        watch, deadline = select.poll(), time.monotonic() + seconds
        sides = {listener: side for side in self._sides() for listener in side.unanswered}
        for descriptor in (self._exited, *sides):
            watch.register(descriptor, select.POLLIN)
        while happened := dict(watch.poll(max(0, deadline - time.monotonic()) * 1000)):
            if self._exited in happened:
                return True
            for listener, events in happened.items():
                watch.unregister(listener)
                if events & select.POLLIN:
                    sides[listener].watch_child()
        return False

    def journal(self, offset: int) -> bytes:
        return os.pread(self._journal, os.fstat(self._journal).st_size - offset, offset)

    def usage(self) -> Usage:
        cpu, queued, runnable, breaches, _ = zip(*(side.usage() for side in self._sides()), strict=True)
        return Usage(sum(cpu), sum(queued), any(runnable), next(filter(None, breaches), ""), sum(cpu[1:]))

    def interrupt(self) -> bool:
        self._sides()[0].signal_child(signal.SIGINT)
        return True

    def end(self) -> str:
        status, *_ = [side.end_child() for side in self._sides()]
        if status >= 0:
            return OUT_OF_MEMORY if status == OUT_OF_MEMORY_STATUS else f"exit status {status}"
        return "" if status == -signal.SIGKILL else signal.strsignal(-status) or ""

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


def _is_readable(descriptor: int, seconds: float) -> bool:
    watch = select.poll()
    watch.register(descriptor, select.POLLIN)
    return bool(watch.poll(seconds * 1000))
