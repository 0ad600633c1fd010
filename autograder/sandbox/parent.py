"""The supervisor's handles on a warm parent and its spawners."""

from __future__ import annotations

import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.sandbox import CannotConfine
from autograder.sandbox.confinement import Confinement
from autograder.sandbox.link import Link
from autograder.sandbox.tree import Tree

_ANSWER_SECONDS = 120


class WarmParent:
    """Started by exec, so it has none of this process's memory."""

    def __init__(self, module: str, environment: Mapping[str, str], scratch: Path) -> None:
        ours, theirs = socket.socketpair()
        self._link, self._lock = Link(ours), threading.Lock()
        with theirs, (scratch / f"{module}.log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), scratch],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env=environment,
                cwd="/",
                start_new_session=True,  # Ctrl-C is the supervisor's to handle
            )

    def begin_preparing(self, request: object) -> None:
        self._link.send(["prepare", request])

    def prepared(self) -> Any:
        return self._link.receive()[0]

    def spawner(self, confinement: Confinement, core: int | None, request: object) -> Spawner:
        ours, theirs = socket.socketpair()
        with theirs, self._lock:
            self._link.send(["spawner", [confinement, core, request]], [theirs.fileno()])
        return Spawner(Link(ours), confinement)

    def dismiss(self) -> None:
        """It leaves once its spawners have."""
        self._link.hang_up()

    def close(self, patience: float) -> None:
        """Its spawners share its process group, and their children die with them."""
        if self._process.returncode is None:
            ended = os.pidfd_open(self._process.pid)
            watch = select.poll()
            watch.register(ended, select.POLLIN)
            watch.poll(patience * 1000)
            os.close(ended)
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._link.connection.close()


class Spawner:
    """Has at most one child, which starts in two steps so that the caller can work meanwhile."""

    def __init__(self, link: Link, confinement: Confinement) -> None:
        self._link, self._confinement = link, confinement
        self._pid = 0
        self.tree: Tree | None = None

    def settled(self) -> Any:
        self._pid, answer = self._link.receive()[0]
        self._link.connection.settimeout(_ANSWER_SECONDS)
        return answer

    def begin_child(self, request: object, descriptors: Sequence[int]) -> None:
        self._link.send(request, descriptors)

    def child(self) -> Tree:
        pid, listeners = self._link.receive()
        if isinstance(pid, str):
            raise CannotConfine(pid)
        self.tree = Tree(pid, self._pid, listeners[0] if listeners else None, self._confinement)
        return self.tree

    def end_child(self) -> int:
        """Kill it. Returns its exit status, once every one of its descendants is gone."""
        self._link.send("end")
        status: int = self._link.receive()[0]
        self._forget()
        return status

    def _forget(self) -> None:
        tree, self.tree = self.tree, None
        if tree and tree.listener is not None:
            os.close(tree.listener)

    def dismiss(self) -> None:
        """Safe from any thread. The spawner kills its child and leaves."""
        self._link.hang_up()

    def close(self) -> None:
        if self.tree:
            self.tree.send(signal.SIGKILL)
        self._forget()
        self._link.connection.close()
