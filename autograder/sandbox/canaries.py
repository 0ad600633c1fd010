"""The coordinator's part of the self-test: makes the files that it aims at, and sees what became of them."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from autograder.sandbox.folder import remove
from autograder.sandbox.scratch import claim_scratch

_TIMES = (2_000_000, 1_000_000)  # of the last read and the last write, which must differ


def _plant(folder: Path) -> Path:
    """A file that its permissions leave open to everyone, so that only the sandbox protects it."""
    canary = folder / "canary"
    canary.write_text("a student's code must not read this")
    canary.chmod(0o644)
    os.utime(canary, _TIMES)
    return canary


class Canaries:
    """Plants one among the staged tests at once, so that it goes wherever they are copied."""

    def __init__(self, stage: Path) -> None:
        self._among_tests = _plant(stage)

    def test(
        self, try_inside: Callable[[object], dict[str, bool]], examiners_folder: Path, secrets: Sequence[str]
    ) -> dict[str, bool]:
        """Whether each promise holds. `try_inside` passes its arguments to `try_to_escape` in a confined process."""
        public, claim = claim_scratch()
        with claim:
            claim.callback(remove, public)
            public.chmod(0o755)
            canary = _plant(public)
            before = canary.stat()
            closed = {
                "a folder that every user may read": str(public),
                "the staged tests": str(self._among_tests),
                "the examiner's folder": str(examiners_folder),
                **{path: path for path in secrets if os.path.exists(path)},
            }
            promises = try_inside([str(canary), os.getpid(), closed])
            after = canary.stat()
        is_untouched = (before.st_mode, before.st_mtime) == (after.st_mode, after.st_mtime)
        return {**promises, "cannot change modes or times": is_untouched}
