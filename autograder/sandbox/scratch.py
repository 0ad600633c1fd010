"""Scratch folders that outlive no run, however it ends: the next run clears those that nobody holds."""

from __future__ import annotations

import fcntl
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from autograder.sandbox.folder import remove

_PREFIX = "autograder-scratch-"


def lock_folder(path: Path, claim: ExitStack, *, shared: bool = False, wait: bool = False) -> None:
    """Hold a lock on the folder until the claim is closed."""
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    claim.callback(os.close, descriptor)
    fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))


def clear_unclaimed(parent: Path) -> None:
    """Remove this user's scratch folders there that no run holds."""
    for path in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as claim:
            lock_folder(path, claim)
            if path.lstat().st_uid == os.getuid():
                remove(path)


def claim_scratch() -> tuple[Path, ExitStack]:
    """A new folder, which is safe until the claim is closed."""
    clear_unclaimed(Path(tempfile.gettempdir()))
    while True:
        path, claim = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve(), ExitStack()
        with suppress(FileNotFoundError, BlockingIOError):  # another run's sweep came between
            lock_folder(path, claim)
            if path.exists():
                return path, claim
        claim.close()
