"""The few system calls that Python does not wrap, or wraps only in some builds: conda-forge's lacks several."""

from __future__ import annotations

import ctypes
import os
import struct
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 4, 22, 36, 38
NEW_NAMESPACES = 0x7E020000  # the flags of `clone` that make any
_CAPABILITY_VERSION_3 = 0x20080522
_OPENAT2, _MOUNT_SETATTR = 437, 442  # the same on every processor
_MFD_CLOEXEC, _RESOLVE_NO_MAGICLINKS, _AT_EMPTY_PATH = 1, 2, 0x1000
_STATX_BASIC_STATS_AND_BTIME = 0xFFF
_MADV_COLLAPSE, _HUGE_PAGE = 25, 2 << 20
_CLONE_NEWUSER, _CLONE_NEWNS, _MS_BIND, _AT_RECURSIVE = 0x10000000, 0x20000, 0x1000, 0x8000


class StatLayout(NamedTuple):
    """Where the kernel puts a file's times, in bytes from the start of its answer."""

    size: int
    modified: int
    other_times: tuple[int, ...]


STAT = StatLayout(120, 88, (72, 104))  # on x86-64, Arm, POWER and RISC-V, without the padding at the end
STATX = StatLayout(256, 112, (64, 80, 96))


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: Any) -> int:
    wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc(), function)(*wide)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def syscall(number: int, *arguments: int | bytes | None) -> int:
    return _call("syscall", number, *arguments)


def prctl(option: int, value: int, argument: int | bytes = 0) -> None:
    _call("prctl", option, value, argument, 0, 0)


def capabilities() -> int:
    """Those that this thread has or could take up, one bit each."""
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    _call("capget", header, sets)
    return int(sets[1] | sets[4] << 32)


def bare_fork() -> int:
    """Like `os.fork`, for a process with one thread. Python's handlers, which touch many pages, do not run."""
    return _call("fork")


def use_huge_pages() -> None:
    """Move this process's heap to huge pages, where the kernel can. Each fork and exit then has far fewer to count."""
    with open("/proc/self/maps") as maps:
        areas = [fields[0] for fields in map(str.split, maps) if fields[1] == "rw-p" and fields[5:] in ([], ["[heap]"])]
    in_memory = (ctypes.c_ubyte * (_HUGE_PAGE // os.sysconf("SC_PAGE_SIZE")))()
    for start, end in ((int(part, 16) for part in area.split("-")) for area in areas):
        for page in range(start + -start % _HUGE_PAGE, end - _HUGE_PAGE + 1, _HUGE_PAGE):
            with suppress(OSError):  # before Linux 6.1, or there is no free huge page
                _call("mincore", page, _HUGE_PAGE, in_memory)
                if sum(in_memory) > 0.8 * len(in_memory):  # or it would take more memory
                    _call("madvise", page, _HUGE_PAGE, _MADV_COLLAPSE)


def drop_capabilities() -> None:
    """For good: with no_new_privs set, not even root's exec brings them back."""
    _call("capset", struct.pack("II", _CAPABILITY_VERSION_3, 0), bytes(24))


def unshare_user_and_mounts() -> None:
    """Since the user namespace is new too, the kernel passes no change of mounts back to the machine's own."""
    _call("unshare", _CLONE_NEWUSER | _CLONE_NEWNS)


def bind_mount_on_itself(path: str) -> None:
    _call("mount", os.fsencode(path), os.fsencode(path), None, _MS_BIND, None)


def set_read_only(mount: str, read_only: bool, recursive: bool) -> None:
    attributes = struct.pack("QQQQ", read_only, not read_only, 0, 0)  # to set, and to clear
    syscall(_MOUNT_SETATTR, -1, os.fsencode(mount), _AT_RECURSIVE * recursive, attributes, len(attributes))


def memory_file(name: str) -> int:
    """A descriptor of a new file that has no path and uses no disk."""
    return _call("memfd_create", name.encode(), _MFD_CLOEXEC)


def open_without_proc_links(folder: int, path: bytes, flags: int) -> int:
    """Like `os.open`, but refuses to pass through a link such as /proc/PID/cwd."""
    how = struct.pack("QQQ", flags | os.O_CLOEXEC, 0, _RESOLVE_NO_MAGICLINKS)
    return syscall(_OPENAT2, folder, path, how, len(how))


def raw_stat(descriptor: int, fstat: int) -> bytearray:
    """The kernel's own bytes, laid out as `STAT` says. `fstat` is that call's number on this processor."""
    status = ctypes.create_string_buffer(STATX.size)
    _call("syscall", fstat, descriptor, status)
    return bytearray(status)


def raw_statx(descriptor: int) -> bytearray:
    """The kernel's own bytes, laid out as `STATX` says."""
    status = ctypes.create_string_buffer(STATX.size)
    _call("statx", descriptor, b"", _AT_EMPTY_PATH, _STATX_BASIC_STATS_AND_BTIME, status)
    return bytearray(status)
