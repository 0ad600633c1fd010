"""The fast, sealed way: examiners and candidates are forked from warm parents."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import takewhile
from pathlib import Path

from autograder.candidate.modes import GIVEN
from autograder.course.model import Assignment, Role
from autograder.examiner.messages import Calibration, Catalogue, decode, encode
from autograder.grading import machine
from autograder.grading.backends.base import Backend, files_of_test_cells
from autograder.grading.backends.warm_worker import WarmWorker
from autograder.pysource.statements import imported_modules
from autograder.sandbox import landlock
from autograder.sandbox.confinement import MEGABYTE, Confinement, Limits, interpreter_paths
from autograder.sandbox.folder import Folder
from autograder.sandbox.parent import WarmParent
from autograder.sandbox.scratch import claim_scratch
from autograder.sandbox.seccomp import Filter, compile_filter

_EXAMINERS_EXTRA = 2048 * MEGABYTE  # room for copies of what the student's code returns


class WarmBackend(Backend):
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
        self._examiners = WarmParent("autograder.examiner", environment, self.scratch)
        self._candidates = WarmParent("autograder.candidate", environment, self.scratch)
        self._filter: Filter | None = None
        self._prelude: list[tuple[str, str]] = []
        self._reference = reference

    def _make_scratch(self) -> Path:
        path, self._claim = claim_scratch()
        return path

    def catalogue(self) -> Catalogue:
        templates = self.assignment.templates
        cells = [
            cell for template in templates for cell in template.cells if cell.kind == "code" and cell.source.strip()
        ]
        always_run = [cell.master or cell.source for cell in cells if cell.role in (Role.GIVEN, Role.ANSWER)]
        always_run += [source for source, _ in self._reference]
        modules = [name for source in always_run for name in imported_modules(source)]
        modules += self.assignment.settings.preload
        self._candidates.begin_preparing([modules, [cell.source for cell in cells if cell.role is not Role.TEST]])
        self._examiners.begin_preparing(["setup", encode(self.setup)])
        if len(templates) == 1:
            leading = takewhile(lambda cell: cell.role is Role.GIVEN, (c for c in cells if c.role is not Role.TRY_IT))
            self._prelude = [] if self.assignment.editable else [(cell.source, GIVEN) for cell in leading]
        self._filter = compile_filter(landlock.abi()) if self._sandboxed else None
        self._candidates.prepared()
        catalogue: Catalogue = decode(self._examiners.prepared(), Catalogue)
        self._ready = True
        return catalogue

    def adopt(self, calibration: Calibration, candidate_modules: list[str]) -> None:
        self._candidates.begin_preparing([candidate_modules, []])
        self._examiners.begin_preparing(["calibration", encode(calibration)])
        self._candidates.prepared()
        self._examiners.prepared()

    def _confinement(self, readable: Sequence[str], writable: Sequence[Folder], extra: int = 0) -> Confinement:
        settings = self.assignment.settings
        limits = Limits(
            int(settings.memory_mb * MEGABYTE) + extra, int(settings.disk_mb * MEGABYTE) + extra, settings.processes
        )
        shared = (*interpreter_paths(), *self._packages, machine.font_cache(), *readable)
        return Confinement(shared, tuple(str(folder.path) for folder in writable), limits, landlock.abi(), self._filter)

    def worker(self, number: int) -> WarmWorker:
        theirs, ours = (
            Folder(self.scratch / f"worker-{number}" / name, self.assignment.files | more)
            for name, more in (("work", {}), ("tests", files_of_test_cells(self.assignment)))
        )
        core = self._cores[number % len(self._cores)] if self._cores else None
        with ExitStack() as undo:
            confinement = self._confinement([str(self.stage)], [ours, theirs], _EXAMINERS_EXTRA)
            examiners = undo.enter_context(closing(self._examiners.spawner(confinement, core, str(theirs.path))))
            while True:
                prelude = [self._prelude, self.setup.seed]
                candidates = undo.enter_context(
                    closing(self._candidates.spawner(self._confinement([], [theirs]), core, prelude))
                )
                if (candidates.settled() and theirs.is_pristine()) or not prelude[0]:
                    break
                self._prelude = []  # it leaves files, threads or errors, so each student runs it afresh
                candidates.close()
            examiners.settled()
            undo.pop_all()
        return WarmWorker(candidates, theirs, examiners, ours)

    def probe(self, worker: WarmWorker) -> dict[str, bool]:
        canary = self.stage / "canary"
        canary.write_text("only the examiner may read this")
        return worker.probe([str(canary), os.getpid(), [path for path in self._secrets if os.path.exists(path)]])

    def dismiss(self) -> None:
        self._examiners.dismiss()
        self._candidates.dismiss()

    def close(self) -> None:
        self.dismiss()
        for parent in (self._examiners, self._candidates):
            parent.close(patience=2 if self._ready else 0)
        super().close()
        self._claim.close()
