"""The supervisor's handles on a warm parent and its spawners."""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from autograder.sandbox import CannotConfine, Usage
from autograder.sandbox.confinement import Access, Confinement
from autograder.sandbox.link import Link
from autograder.sandbox.tree import signal_group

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
        """Have it call `ForkedService.prepare`. `prepared` waits for the answer."""
        self._link.send(["prepare", request])

    def prepared(self) -> Any:
        return self._link.receive()[0]

    def use_huge_pages(self) -> None:
        """It does so in the background. The heap then takes twice its memory, until the present spawners end."""
        with self._lock:
            self._link.send(["use huge pages", None])

    def spawner(self, confinement: Confinement, access: Access, core: int | None, request: object) -> Spawner:
        """Start a spawner and its monitor, on one core if `core` is given. `request` is for `ForkedService.settle`."""
        (to_spawner, spawners_end), (to_monitor, monitors_end) = socket.socketpair(), socket.socketpair()
        with spawners_end, monitors_end, self._lock:
            ends = [spawners_end.fileno(), monitors_end.fileno()]
            self._link.send(["spawner", [confinement, access, core, request]], ends)
        return Spawner(Link(to_spawner), Link(to_monitor))

    def dismiss(self) -> None:
        """It leaves once its spawners have."""
        self._link.hang_up()

    def close(self, patience: float) -> None:
        """Kill it after `patience` seconds. Its spawners share its process group, and their children die with them."""
        if self._process.returncode is None:
            # It stays unreaped, so that its group's number cannot pass to another. Not every kernel has `pidfd_open`.
            deadline, look = time.monotonic() + patience, os.WEXITED | os.WNOHANG | os.WNOWAIT
            while not os.waitid(os.P_PID, self._process.pid, look) and time.monotonic() < deadline:
                time.sleep(0.002)
            signal_group(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._link.connection.close()


class Spawner:
    """Has at most one child, which starts in two steps so that the caller can work meanwhile."""

    def __init__(self, link: Link, monitor: Link) -> None:
        self._link, self._monitor = link, monitor
        self.child_pid = 0
        # While a copy is open here, the monitor's death leaves the child's calls waiting. Else they would fail.
        self._listeners: list[int] = []
        self._unwatched: list[int] = []  # the monitor's orders, until they are sent

    def settled(self) -> Any:
        """Wait for the answer of `ForkedService.settle`."""
        answer = self._link.receive()[0]
        for link in (self._link, self._monitor):
            link.connection.settimeout(_ANSWER_SECONDS)
        return answer

    def begin_child(self, request: object, descriptors: Sequence[int], runs_student_code: bool) -> None:
        self._link.send([request, runs_student_code], descriptors)

    def await_child(self, given_size: int) -> None:
        """Wait until the child is confined. `given_size` is that of its folder's files."""
        pid, self._listeners = self._link.receive()
        if isinstance(pid, str):
            raise CannotConfine(pid)
        self.child_pid, self._unwatched = pid, [pid, given_size]

    @property
    def unanswered(self) -> list[int]:
        """If one of these descriptors becomes readable, the child is waiting for `watch_child`."""
        return self._listeners if self._unwatched else []

    def watch_child(self) -> None:
        """Hand the child to the monitor. Most children end before they need it."""
        if orders := self._unwatched:
            self._unwatched = []
            self._monitor.send(orders, self._listeners)

    def usage(self) -> Usage:
        self.watch_child()
        self._monitor.send("usage")
        return Usage(*self._monitor.receive()[0])

    def signal_child(self, number: signal.Signals) -> None:
        if self.child_pid:
            signal_group(self.child_pid, number)

    def end_child(self) -> int:
        """Kill it. Returns its exit status, once every one of its descendants is gone."""
        self._link.send("end")
        status: int = self._link.receive()[0]
        self._forget_child()
        return status

    def _forget_child(self) -> None:
        self.child_pid, self._unwatched = 0, []
        while self._listeners:
            os.close(self._listeners.pop())

    def dismiss(self) -> None:
        """Safe from any thread. The spawner kills its child and leaves, and so does the monitor."""
        self._link.hang_up()
        self._monitor.hang_up()

    def close(self) -> None:
        self.signal_child(signal.SIGKILL)
        self._forget_child()
        self._link.connection.close()
        self._monitor.connection.close()
