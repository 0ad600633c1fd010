"""The coordinator's part of `UserSandbox`: a root folder, users, and folders with the right owners.

The scratch folder has a twin at the same path inside the root. So a path means the same on both sides of it.

    scratch/              everyone may pass through, but only by knowing its name
      stage/              the examiners' group may read
      worker-N/           that worker's group may pass through. Outside, it is a symbolic link to this one.
        work/             its candidate's user owns it
        tests/            the examiners' group may write
"""

from __future__ import annotations

import errno
import grp
import os
import pwd
import random
import shutil
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from autograder.sandbox import CannotConfine
from autograder.sandbox.confinement import Identity
from autograder.sandbox.folder import Folder, FolderOwner, remove, walk
from autograder.sandbox.mirror import FileMirror
from autograder.sandbox.scratch import clear_unclaimed, lock_folder

_IDS = range(
    20_000, 60_000
)  # within the 65,536 that a container may be limited to, and below those that systems reserve


class Jail:
    """For one scratch folder. All confined code may read `readable`. Only examiners may read its subfolder `secret`."""

    def __init__(self, scratch: Path, readable: Sequence[str], secret: Path) -> None:
        self._scratch, self._readable, self._secret = scratch, readable, secret
        self._lock, self._held = threading.Lock(), ExitStack()
        self._root, self._examiners_group = "", 0
        self._users: dict[Path, tuple[int, int]] = {}  # of each worker's candidate and examiner

    def _inside(self, path: Path) -> Path:
        return Path(self._root + str(path))

    def _build(self) -> None:
        shared = [Path(path) for path in self._readable if Path(path).is_relative_to(self._scratch)]
        mirror = FileMirror([path for path in self._readable if Path(path) not in shared])
        self._held.callback(mirror.close)
        mirror.make_way_to(str(self._scratch.parent))
        twin = Path(mirror.root + str(self._scratch))
        with ExitStack() as turn:  # so that no other run clears the twin before it is claimed
            lock_folder(twin.parent, turn, wait=True)
            clear_unclaimed(twin.parent)
            twin.mkdir()
            lock_folder(twin, self._held)
        self._held.callback(remove, twin)
        twin.chmod(0o711)
        self._examiners_group = _claim_id(self._held)
        self._root = mirror.root
        for folder in filter(Path.exists, shared):
            self._copy_in(folder, 0o755)
        self._copy_in(self._secret, 0o750)

    def _copy_in(self, folder: Path, mode: int) -> None:
        copy = shutil.copytree(folder, self._inside(folder))
        for path, status in walk(copy):
            os.chmod(path, status.st_mode & 0o700 | (0o55 if status.st_mode & 0o100 else 0o44))
        os.chown(copy, 0, self._examiners_group)
        os.chmod(copy, mode)

    def identities(self, home: Path) -> tuple[Identity, Identity]:
        """Those of the candidate and the examiner of the worker whose folders will be in `home`."""
        with self._lock, _as_refusal():
            if not self._root:
                self._build()
            if home not in self._users:
                self._users[home] = _claim_id(self._held), _claim_id(self._held)
            if home.is_symlink():  # an earlier worker's
                home.unlink()
        candidate, examiner = self._users[home]
        return (
            Identity(self._root, candidate, candidate, ()),
            Identity(self._root, examiner, candidate, (self._examiners_group,)),
        )

    def take_in(self, work: Folder, tests: Folder) -> None:
        """Move a worker's folders inside. Its spawners must have settled, or they would learn the outer path."""
        home = work.path.parent
        inside, (user, _) = self._inside(home), self._users[home]
        with _as_refusal():
            remove(home)
            remove(inside)
            inside.mkdir()
            os.chown(inside, 0, user)
            inside.chmod(0o710)
            home.symlink_to(inside)
            work.hand_to(FolderOwner(user))
            tests.hand_to(FolderOwner(user, only_through_group=self._examiners_group))

    def close(self) -> None:
        self._held.close()


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotConfine(str(error)) from error


def _claim_id(claim: ExitStack) -> int:
    """A number for a user and a group that no account, process or other grader has. No file of the system lists it.

    The claim is a socket's name, which the kernel frees however this process ends. The choice is random because other
    containers cannot see the claim, and would share the user's limit on processes.
    """
    running = set()
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            running.update(status.read_text(errors="replace").partition("\nUid:")[2].split()[:4])
    while True:
        number = random.SystemRandom().choice(_IDS)
        if str(number) in running or _has_account(number):
            continue
        try:
            claim.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0autograder-user-{number}")
            return number
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise


def _has_account(number: int) -> bool:
    for look_up in (pwd.getpwuid, grp.getgrgid):
        with suppress(KeyError):
            return bool(look_up(number))
    return False
