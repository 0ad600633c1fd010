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

from autograder.sandbox import MEGABYTE, Limits, Usage
from autograder.sandbox.folder import holds_more_than

_TICKS, _PAGE = os.sysconf("SC_CLK_TCK"), os.sysconf("SC_PAGE_SIZE")


class _Process(NamedTuple):
    pid: int
    state: bytes
    group: int
    cpu: float
    threads: int
    resident: int
    parent: int


def _read(pid: int) -> _Process | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        cpu = sum(map(int, fields[11:15])) / _TICKS
        return _Process(pid, fields[0], int(fields[2]), cpu, int(fields[17]), int(fields[21]) * _PAGE, int(fields[1]))
    except (OSError, IndexError):
        return None


class Tree:
    """The process leads a group that none of its descendants can leave.

    `given_size` is that of the files that its folder began with. With `forks_are_seen`, each fork asks `may_fork`.
    """

    def __init__(
        self, pid: int, parent: int, limits: Limits, folder: str, given_size: int, forks_are_seen: bool
    ) -> None:
        self.pid, self._parent, self._limits, self._folder, self._given_size = pid, parent, limits, folder, given_size
        self._tasks_at_most = 1
        self._alone = forks_are_seen  # it has never asked to fork, so /proc need not be searched
        self._flooded = False

    def _members(self) -> list[_Process]:
        pids = (
            [self.pid] if self._alone else filter(self._is_member, map(int, filter(str.isdigit, os.listdir("/proc"))))
        )
        return [process for process in map(_read, pids) if process and process.group == self.pid]

    def may_fork(self) -> bool:
        """Whether it may start one more process or thread."""
        self._alone = False
        if self._tasks_at_most >= self._limits.tasks and not self._flooded:
            self._tasks_at_most = sum(process.threads for process in self._members())
            self._flooded = self._tasks_at_most >= self._limits.tasks
        if self._flooded:
            signal_group(self.pid, signal.SIGSTOP)  # so that the step that did it is still running when it is killed
        self._tasks_at_most += 1
        return not self._flooded

    def may_signal(self, target: int) -> bool:
        return target in (0, -self.pid) or (target > 0 and self._is_member(target))

    def _is_member(self, pid: int) -> bool:
        try:
            return os.getpgid(pid) == self.pid
        except OSError:
            return False

    def usage(self) -> Usage:
        members = self._members()
        threads = [thread for process in members for thread in _threads(process)]
        runnable = any(thread.state in b"RD" for thread in threads)
        queued = sum(_seconds_queued(thread) for thread in threads)
        return Usage(sum(process.cpu for process in members), queued, runnable, self._breach(members))

    def _breach(self, members: list[_Process]) -> str:
        limits = self._limits
        tasks = sum(process.threads for process in members)
        stopped_itself = tasks >= limits.tasks and any(each.state == b"T" for each in members)  # see adaptations.py
        if self._flooded or stopped_itself or tasks > 2 * limits.tasks:
            return f"started more than {limits.tasks} processes and threads (the setting `processes`)"
        if len(members) > 1 and any(process.state == b"Z" and process.pid == self.pid for process in members):
            return "ended its own process"  # which its children's copies of the bridge would hide
        members, parent = list(map(_living_thread, members)), _read(self._parent)
        allowed = limits.memory + (parent.resident if parent else 0)
        # The proportional size counts pages shared between forks once, but is slow to read.
        if sum(each.resident for each in members) > allowed and sum(map(_proportional_size, members)) > allowed:
            return f"used more than {limits.memory // MEGABYTE} MB of memory (the setting `memory_mb`)"
        unlinked = dict(file for process in members for file in _unlinked_files(process))
        room = limits.disk + MEGABYTE - sum(unlinked.values())
        if room < 0 or holds_more_than(self._folder, self._given_size + room):
            return f"wrote more than {limits.disk // MEGABYTE} MB of files (the setting `disk_mb`)"
        return ""


def memory_of_descendants(ancestor: int) -> int:
    """The bytes that all processes below this one hold, with shared pages counted once."""
    processes = [process for name in os.listdir("/proc") if name.isdigit() and (process := _read(int(name)))]
    family, total = [ancestor], 0
    for pid in family:
        children = [process for process in processes if process.parent == pid]
        family += [child.pid for child in children]
        total += sum(map(_proportional_size, children))
    return total


def signal_group(leader: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def _threads(process: _Process) -> list[_Process]:
    """A process's own state is that of its first thread, which may only be waiting for the others."""
    if process.threads == 1:
        return [process]
    try:
        return [thread for name in os.listdir(f"/proc/{process.pid}/task") if (thread := _read(int(name)))]
    except OSError:
        return []


def _living_thread(process: _Process) -> _Process:
    """Once its first thread has ended, /proc shows a process's memory and files only under the others' numbers."""
    return max(_threads(process), key=lambda each: each.resident, default=process) if process.state == b"Z" else process


def _seconds_queued(thread: _Process) -> float:
    try:
        return int(Path(f"/proc/{thread.pid}/schedstat").read_bytes().split()[1]) / 1e9
    except (OSError, IndexError):
        return 0


def _proportional_size(process: _Process) -> int:
    try:
        found = re.search(rb"^Pss:\s+(\d+)", Path(f"/proc/{process.pid}/smaps_rollup").read_bytes(), re.MULTILINE)
    except OSError:
        found = None
    return int(found[1]) * 1024 if found else process.resident


def _unlinked_files(process: _Process) -> Iterator[tuple[int, int]]:
    """The inode and size of each file that it holds open but that no folder lists."""
    with suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                status = descriptor.stat()
                if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
                    yield status.st_ino, status.st_size
