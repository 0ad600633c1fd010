"""Scratch folders that outlive no run, however it ends: the next run clears those that nobody holds."""

from __future__ import annotations

import fcntl
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from autograder.sandbox.folder import remove

_PREFIX = "autograder-scratch-"


def _lock(path: Path, claim: ExitStack) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    claim.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def claim_scratch() -> tuple[Path, ExitStack]:
    """A new folder, which is safe until the claim is closed."""
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as claim:
            _lock(path, claim)
            if path.lstat().st_uid == os.getuid():
                remove(path)
    while True:
        path, claim = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve(), ExitStack()
        with suppress(FileNotFoundError, BlockingIOError):  # another run's sweep came between
            _lock(path, claim)
            if path.exists():
                return path, claim
        claim.close()
