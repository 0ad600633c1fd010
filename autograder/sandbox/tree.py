"""A confined process and its descendants, watched from outside."""

from __future__ import annotations

import os
import re
import signal
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from autograder.sandbox import Usage
from autograder.sandbox.confinement import MEGABYTE, Confinement
from autograder.sandbox.folder import Folder

_TICKS, _PAGE = os.sysconf("SC_CLK_TCK"), os.sysconf("SC_PAGE_SIZE")


class _Process(NamedTuple):
    pid: int
    state: bytes
    group: int
    cpu: float
    threads: int
    resident: int


def _read(pid: int) -> _Process | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        cpu = sum(map(int, fields[11:15])) / _TICKS
        return _Process(pid, fields[0], int(fields[2]), cpu, int(fields[17]), int(fields[21]) * _PAGE)
    except (OSError, IndexError):
        return None


class Tree:
    """The process leads a group that none of its descendants can leave."""

    def __init__(self, pid: int, parent: int, listener: int | None, confinement: Confinement) -> None:
        self.pid, self.listener = pid, listener
        self._parent, self._filter, self._limits = parent, confinement.filter, confinement.limits
        self._tasks_at_most = 1
        self._alone = listener is not None  # it has never asked to fork, so /proc need not be searched
        self.flooded = False

    def _members(self) -> list[_Process]:
        pids = [self.pid] if self._alone else [int(name) for name in os.listdir("/proc") if name.isdigit()]
        return [process for process in map(_read, pids) if process and process.group == self.pid]

    def answer_request(self) -> None:
        assert self._filter is not None and self.listener is not None
        self._filter.answer(self.listener, self._may_fork, self._may_signal)

    def _may_fork(self) -> bool:
        self._alone = False
        if self._tasks_at_most >= self._limits.tasks and not self.flooded:
            self._tasks_at_most = sum(process.threads for process in self._members())
            self.flooded = self._tasks_at_most >= self._limits.tasks
        if self.flooded:
            self.send(signal.SIGSTOP)  # so that the step that did it is the one still running when it is killed
        self._tasks_at_most += 1
        return not self.flooded

    def _may_signal(self, target: int) -> bool:
        try:
            return target in (0, -self.pid) or (target > 0 and os.getpgid(target) == self.pid)
        except OSError:
            return False

    def send(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def usage(self, folder: Folder) -> Usage:
        members = self._members()
        runnable = any(process.state in b"RD" for process in members)
        return Usage(sum(process.cpu for process in members), runnable, self._breach(members, folder))

    def _breach(self, members: list[_Process], folder: Folder) -> str:
        limits = self._limits
        if self.flooded or sum(process.threads for process in members) > 2 * limits.tasks:
            return f"started more than {limits.tasks} processes and threads"
        if any(process.state == b"Z" and process.threads > 1 for process in members):
            return "ended its main thread"  # /proc then shows no memory for the others
        if len(members) > 1 and any(process.state == b"Z" and process.pid == self.pid for process in members):
            return "ended its own process"  # which its children's copies of the bridge would hide
        parent = _read(self._parent)
        allowed = limits.memory + (parent.resident if parent else 0)
        # The proportional size counts pages shared between forks once, but is slow to read.
        if sum(each.resident for each in members) > allowed and sum(map(_proportional_size, members)) > allowed:
            return f"used more than {limits.memory // MEGABYTE} MB of memory"
        unlinked = dict(file for process in members for file in _unlinked_files(process))
        if folder.exceeds(limits.disk - sum(unlinked.values())) or sum(unlinked.values()) > limits.disk + MEGABYTE:
            return f"wrote more than {limits.disk // MEGABYTE} MB of files"
        return ""


def _proportional_size(process: _Process) -> int:
    try:
        found = re.search(rb"^Pss:\s+(\d+)", Path(f"/proc/{process.pid}/smaps_rollup").read_bytes(), re.MULTILINE)
    except OSError:
        found = None
    return int(found[1]) * 1024 if found else process.resident


def _unlinked_files(process: _Process) -> Iterator[tuple[int, int]]:
    with suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                status = descriptor.stat()
                if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
                    yield status.st_ino, status.st_size
