"""The monitor's answers to the system calls that confined code must ask for. Their arguments are hostile.

Forks and signals are allowed or refused. `stat` is done here, to leave out access times: reading a file that every
run shares, such as one in site-packages, sets its access time, in which one run could spell a message to a later one.
Locks on such files do nothing, since they could carry a message between two runs that overlap.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from autograder.sandbox import kernel
from autograder.sandbox.seccomp import FORKS, LOCKS, SIGNALS, Filters
from autograder.sandbox.tree import Tree

_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_RECEIVE, _SEND, _IS_WAITING = 0xC0502100, 0xC0182101, 0x40082102
_LET_THROUGH = 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = -100, 0x100, 0x1000
_PATH_MAX = 4096
_TIME = 16  # bytes
_STANDARD_STREAMS = {b"/dev/stdin": b"/dev/fd/0", b"/dev/stdout": b"/dev/fd/1", b"/dev/stderr": b"/dev/fd/2"}
_OWN_PROC = re.compile(rb"\A(/proc/self/|/proc/thread-self/|/dev/(?=fd/))")
_OWN_LINK = re.compile(rb"fd/\d+|cwd|exe")


def answer_call(filters: Filters, own_folders: Sequence[str], listener: int, tree: Tree) -> None:
    """Answer one waiting call."""
    notification = bytearray(_NOTIFICATION.size)
    with suppress(FileNotFoundError, InterruptedError):  # the caller died or was interrupted
        fcntl.ioctl(listener, _RECEIVE, notification)
        identity, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
        caller, name = _Caller(listener, identity, thread), filters.name_of(number)
        error, let_through = 0, False
        try:
            if name in FORKS or name in SIGNALS:
                error = _refusal(name, arguments[0], tree)
                let_through = not error
            elif name in LOCKS:
                let_through = _lock(name, arguments, caller, own_folders)
            else:
                _stat(name, arguments, caller, filters.numbers["fstat"])
        except OSError as failure:
            error = failure.errno or errno.EPERM
        fcntl.ioctl(listener, _SEND, bytearray(_RESPONSE.pack(identity, 0, -error, _LET_THROUGH * let_through)))


def _signed(argument: int) -> int:
    return ctypes.c_int(argument).value


def _refusal(name: str, first: int, tree: Tree) -> int:
    """An error number, or 0. Only an argument held in a register counts, so the caller cannot change it meanwhile."""
    if name in SIGNALS:
        return 0 if tree.may_signal(_signed(first)) else errno.EPERM
    if name == "clone" and first & kernel.NEW_NAMESPACES:
        return errno.EPERM
    return 0 if tree.may_fork() else errno.EAGAIN


class _Caller:
    """The thread that waits for an answer."""

    def __init__(self, listener: int, identity: int, thread: int) -> None:
        self._listener, self._identity, self.proc = listener, identity, b"/proc/%d/" % thread

    @contextmanager
    def memory(self) -> Iterator[int]:
        descriptor = os.open(self.proc + b"mem", os.O_RDWR)
        try:
            # Fails if the caller has died, when its number could be another process's.
            fcntl.ioctl(self._listener, _IS_WAITING, struct.pack("Q", self._identity))
            yield descriptor
        except OverflowError as error:
            raise OSError(errno.EFAULT, "bad address") from error
        finally:
            os.close(descriptor)

    def link_to(self, descriptor: int) -> bytes:
        return self.proc + (b"cwd" if descriptor == _AT_FDCWD else b"fd/%d" % descriptor)

    def open_own(self, descriptor: int) -> int:
        """A handle on the file that one of its descriptors refers to."""
        try:
            return os.open(self.link_to(descriptor), os.O_PATH)
        except FileNotFoundError as error:
            raise OSError(errno.EBADF, "bad descriptor") from error

    def look_up(self, folder: int, path: bytes, flags: int) -> int:
        """A handle on the file that it means by a path. Of the links in /proc, only its own are followed."""
        if not path and flags & _AT_EMPTY_PATH:
            return self.open_own(folder)
        mode = os.O_PATH | (os.O_NOFOLLOW if flags & _AT_SYMLINK_NOFOLLOW else 0)
        if not flags & _AT_SYMLINK_NOFOLLOW:
            path = _STANDARD_STREAMS.get(path, path)
        if own := _OWN_PROC.match(path):
            rest = path[own.end() :]
            path = self.proc + rest
            if _OWN_LINK.fullmatch(rest):
                return os.open(path, mode)
        if path.startswith(b"/"):
            return kernel.open_without_proc_links(_AT_FDCWD, path, mode)
        start = self.open_own(folder)
        try:
            return kernel.open_without_proc_links(start, path, mode)
        finally:
            os.close(start)


def _lock(name: str, arguments: list[int], caller: _Caller, own_folders: Sequence[str]) -> bool:
    """Whether the file is its own, so that the lock is really taken. Any other file seems free."""
    path = os.fsdecode(os.readlink(caller.link_to(_signed(arguments[0]))))
    if any(f"{path}/".startswith(f"{folder}/") for folder in own_folders):
        return True
    if name == "fcntl" and _signed(arguments[1]) == fcntl.F_GETLK:
        with caller.memory() as memory:
            os.pwrite(memory, struct.pack("h", fcntl.F_UNLCK), arguments[2])
    return False


def _stat(name: str, arguments: list[int], caller: _Caller, fstat: int) -> None:
    """Make the call for the caller. The time of the last write stands in for each of the file's other times."""
    first, second, third, fourth, fifth, _ = arguments
    folder, address, flags, result = {
        "stat": (_AT_FDCWD, first, 0, second),
        "lstat": (_AT_FDCWD, first, _AT_SYMLINK_NOFOLLOW, second),
        "fstat": (first, 0, _AT_EMPTY_PATH, second),
        "newfstatat": (first, second, fourth, third),
        "statx": (first, second, third, fifth),
    }[name]
    with caller.memory() as memory:
        path, ended, _ = (os.pread(memory, _PATH_MAX, address) if address else b"\0").partition(b"\0")
        if not ended:
            raise OSError(errno.ENAMETOOLONG, "path too long")
        file = caller.look_up(_signed(folder), path, flags)
        try:
            layout = kernel.STATX if name == "statx" else kernel.STAT
            status = kernel.raw_statx(file) if name == "statx" else kernel.raw_stat(file, fstat)
        finally:
            os.close(file)
        for offset in layout.other_times:
            status[offset : offset + _TIME] = status[layout.modified : layout.modified + _TIME]
        os.pwrite(memory, status[: layout.size], result)
