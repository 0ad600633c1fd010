"""The system calls that confined code may make, and the supervisor's end of those that it must ask for."""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from autograder.sandbox.kernel import syscall

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range dup dup2 dup3
    pipe pipe2 sendfile copy_file_range fsync fdatasync ftruncate flock fadvise64 creat
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    brk mmap munmap mremap mprotect madvise msync mincore membarrier get_mempolicy mbind
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall
    pause alarm getitimer setitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity sched_getparam getcpu
    sched_getscheduler sched_get_priority_max sched_get_priority_min getpriority
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt
    getpid gettid getppid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit setrlimit getrusage sysinfo uname getrandom execve wait4 waitid exit exit_group
"""
# Landlock cannot confine these to one folder. They succeed and do nothing, so that shutil.copy still works.
_IGNORED = "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat"
_UNSUPPORTED = "fallocate getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr"
_REFUSED = "socket connect bind listen setsid setpgid ptrace link linkat symlink symlinkat sched_setaffinity"
_FORKS = ("clone", "fork", "vfork")
_SIGNALS = ("kill", "tkill", "tgkill")

_FCNTLS = (
    *(fcntl.F_DUPFD, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, 1030),  # 1030: F_DUPFD_CLOEXEC
    *(fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW),
)
_IOCTLS = (termios.TCGETS, termios.TIOCGWINSZ, termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
_THREAD_NAME_PRCTLS = (15, 16)
_NEW_NAMESPACES = 0x7E020000

_NOTIFICATION, _RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_CONTINUE, _SET_MODE_FILTER, _NEW_LISTENER = 1, 1, 8


class Filter(Struct, frozen=True):
    """A compiled filter, with the call numbers of this processor that its users need."""

    program: bytes
    numbers: dict[str, int]

    def install(self) -> int:
        """Bind this thread and its descendants. Returns the descriptor on which their requests arrive."""
        instructions = ctypes.create_string_buffer(self.program)
        program = struct.pack("HP", len(self.program) // 8, ctypes.addressof(instructions))
        return syscall(self.numbers["seccomp"], _SET_MODE_FILTER, _NEW_LISTENER, program)

    def answer(self, listener: int, may_fork: Callable[[], bool], may_signal: Callable[[int], bool]) -> None:
        """Decide one request. Only arguments held in registers count, so the asker cannot change them meanwhile."""
        request = bytearray(_NOTIFICATION.size)
        with suppress(FileNotFoundError, InterruptedError):  # the asker died or was interrupted
            fcntl.ioctl(listener, _RECEIVE, request)
            identity, _, _, number, _, _, first, *_ = _NOTIFICATION.unpack(request)
            if any(number == self.numbers[name] for name in _SIGNALS):
                refusal = 0 if may_signal(ctypes.c_int(first).value) else errno.EPERM
            elif number == self.numbers["clone"] and first & _NEW_NAMESPACES:
                refusal = errno.EPERM
            else:
                refusal = 0 if may_fork() else errno.EAGAIN
            fcntl.ioctl(listener, _SEND, bytearray(_RESPONSE.pack(identity, 0, -refusal, 0 if refusal else _CONTINUE)))


def compile_filter(landlock_abi: int) -> Filter:
    import pyseccomp as library

    # ENOSYS for the rest makes the C library fall back from new calls, such as clone3, to those listed here.
    rules = library.SyscallFilter(library.ERRNO(errno.ENOSYS))
    rules.set_attr(library.Attr.CTL_OPTIMIZE, 2)  # a tree, since each installation runs it for every call number

    def number(name: str) -> int:
        return int(library.resolve_syscall(library.Arch.NATIVE, name))

    def add(action: int, names: str, *conditions: Any) -> None:
        for name in names.split():
            if number(name) >= 0:  # each processor lacks a few
                rules.add_rule(action, name, *conditions)

    def equal(position: int, value: int, mask: int = 0xFFFFFFFF) -> Any:
        return library.Arg(position, library.MASKED_EQ, mask, value)

    add(library.ALLOW, _ALLOWED)
    add(library.ERRNO(0), _IGNORED)
    add(library.ERRNO(errno.EOPNOTSUPP), _UNSUPPORTED)
    add(library.ERRNO(errno.EPERM), _REFUSED)
    add(library.NOTIFY, " ".join(_FORKS + _SIGNALS))
    add(library.ALLOW, "prlimit64", equal(0, 0))
    # A stream pair reaches nothing but its other end. A datagram pair could send to any named socket.
    add(library.ALLOW, "socketpair", equal(0, socket.AF_UNIX), equal(1, socket.SOCK_STREAM, mask=0xF))
    for name, position, values in (("fcntl", 1, _FCNTLS), ("ioctl", 1, _IOCTLS), ("prctl", 0, _THREAD_NAME_PRCTLS)):
        for value in values:
            add(library.ALLOW, name, equal(position, value))
    if landlock_abi >= 3:
        add(library.ALLOW, "open openat truncate")
    else:  # Landlock lets any file be truncated, by path or by opening it with O_TRUNC but not for writing
        for name, position in (("open", 1), ("openat", 2)):
            add(library.ALLOW, name, equal(position, 0, mask=os.O_TRUNC))
            for mode in (os.O_WRONLY, os.O_RDWR):
                add(library.ALLOW, name, equal(position, mode | os.O_TRUNC, mask=os.O_ACCMODE | os.O_TRUNC))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return Filter(file.read(), {name: number(name) for name in ("seccomp", "clone", *_SIGNALS)})
