"""The system calls that confined code may make, and those that it must ask the monitor for. Any other fails."""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import signal
import socket
import struct
import tempfile
import termios
import threading
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec import Struct

from autograder.sandbox.kernel import NEW_NAMESPACES, PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP, prctl, syscall

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev pwritev2 lseek close close_range dup dup2 dup3
    pipe pipe2 sendfile copy_file_range fsync fdatasync ftruncate creat
    statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    brk mmap munmap mremap mprotect msync membarrier get_mempolicy mbind
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack restart_syscall
    pause alarm getitimer setitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity sched_getparam getcpu
    sched_getscheduler sched_get_priority_max sched_get_priority_min getpriority
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt
    getpid gettid getppid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit setrlimit getrusage sysinfo uname getrandom capget execve wait4 waitid exit exit_group
"""
# Landlock cannot confine these to one folder. They succeed and do nothing, so that shutil.copy still works.
_IGNORED = "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat"
# The page cache outlives a run. So nothing may empty it (fadvise64, two kinds of madvise) or ask what is in it
# (mincore, cachestat, preadv2 with flags).
_IGNORED += " fadvise64"
_MADVICE = (*range(5), *range(8, 20), 22, 23)
_UNSUPPORTED = "fallocate getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr"
_REFUSED = "socket connect bind listen setsid setpgid ptrace link linkat symlink symlinkat sched_setaffinity"
FORKS = ("clone", "fork", "vfork")
SIGNALS = ("kill", "tkill", "tgkill")
# Only a student's code must ask for these. See system_calls.py.
STATS = ("stat", "lstat", "fstat", "newfstatat", "statx")
LOCKS = ("flock", "fcntl")

_FCNTLS = (fcntl.F_DUPFD, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, 1030)  # F_DUPFD_CLOEXEC
_LOCKING_FCNTLS = (fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW)
_IOCTLS = (termios.TCGETS, termios.TIOCGWINSZ, termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
_THREAD_NAME_PRCTLS = (15, 16)
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
_MODE_FILTER = 2  # for `prctl`
_ALLOW_EVERYTHING = struct.pack("HBBI", 6, 0, 0, 0x7FFF0000)


@cache  # which also keeps the instructions at their address
def _program(code: bytes) -> bytes:
    """A filter as the kernel takes it, which is by address."""
    return struct.pack("HP", len(code) // 8, ctypes.c_void_p.from_buffer(ctypes.c_char_p(code)).value)


def install_plain_filter(code: bytes) -> None:
    prctl(PR_SET_SECCOMP, _MODE_FILTER, _program(code))


def has_notifications() -> bool:
    """Whether a filter can ask a monitor. It is tried in a throwaway thread, since a filter binds only its thread."""
    listeners = []

    def trial() -> None:
        program = _program(_ALLOW_EVERYTHING)
        with suppress(OSError):
            prctl(PR_SET_NO_NEW_PRIVS, 1)
            listeners.append(syscall(_number("seccomp"), _SET_MODE_FILTER, _NEW_LISTENER, program))
            os.close(listeners[0])

    (thread := threading.Thread(target=trial)).start()
    thread.join()
    return bool(listeners)


class Filters(Struct, frozen=True):
    """The compiled filters, with this processor's numbers for the calls that their users must know."""

    for_tests: bytes
    for_students: bytes
    numbers: dict[str, int]

    def install(self, runs_student_code: bool) -> int:
        """Bind this thread and its descendants. Returns the descriptor on which their requests arrive."""
        program = _program(self.for_students if runs_student_code else self.for_tests)
        try:  # once the monitor has a call in hand, no signal handler can cut it short
            return syscall(self.numbers["seccomp"], _SET_MODE_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, program)
        except OSError:  # before Linux 5.19
            return syscall(self.numbers["seccomp"], _SET_MODE_FILTER, _NEW_LISTENER, program)

    def prepare(self) -> None:
        """Do now what each child's `install` would."""
        _program(self.for_students), _program(self.for_tests)

    def name_of(self, number: int) -> str:
        return next(name for name, known in self.numbers.items() if known == number)


@cache
def compile_filters(landlock_abi: int) -> Filters:
    numbers = {name: _number(name) for name in ("seccomp", *FORKS, *SIGNALS, *STATS, *LOCKS)}
    may_truncate = landlock_abi >= 3
    return Filters(_compile(True, False, may_truncate), _compile(True, True, may_truncate), numbers)


@cache
def compile_plain_filter() -> bytes:
    """A filter that never asks, for code whose signals, forks and files are limited by its user's rights."""
    return _compile(asks=False, asks_about_files=False, may_truncate=True)


def _number(name: str) -> int:
    """Negative where this processor lacks the call."""
    import pyseccomp as library

    return int(library.resolve_syscall(library.Arch.NATIVE, name))


def _compile(asks: bool, asks_about_files: bool, may_truncate: bool) -> bytes:
    """With `asks`, forks and signals go to the monitor. With `asks_about_files`, so do `stat` and locks."""
    import pyseccomp as library

    # ENOSYS for the rest makes the C library fall back from new calls, such as clone3, to those listed here.
    rules = library.SyscallFilter(library.ERRNO(errno.ENOSYS))
    rules.set_attr(library.Attr.CTL_OPTIMIZE, 2)  # a tree, since each installation runs it for every call number

    def add(action: int, names: str, *conditions: Any) -> None:
        for name in names.split():
            if _number(name) >= 0:
                rules.add_rule(action, name, *conditions)

    def equal(position: int, value: int, mask: int = 0xFFFFFFFF) -> Any:
        return library.Arg(position, library.MASKED_EQ, mask, value)

    add(library.ALLOW, _ALLOWED)
    add(library.ERRNO(0), _IGNORED)
    add(library.ERRNO(errno.EOPNOTSUPP), _UNSUPPORTED)
    add(library.ERRNO(errno.EPERM), _REFUSED)
    if asks:
        add(library.NOTIFY, " ".join(FORKS + SIGNALS))
    else:
        add(library.ALLOW, "fork vfork")
        add(library.ALLOW, "clone", equal(0, 0, mask=NEW_NAMESPACES))
        for number in range(signal.NSIG):  # SIGCONT reaches any process of the same session, whoever its user is
            action = library.ERRNO(errno.EPERM) if number == signal.SIGCONT else library.ALLOW
            add(action, "kill tkill", equal(1, number))
            add(action, "tgkill", equal(2, number))
    on_shared_files = library.NOTIFY if asks_about_files else library.ALLOW
    add(on_shared_files, " ".join([*STATS, "flock"]))
    for value in _LOCKING_FCNTLS:
        add(on_shared_files, "fcntl", equal(1, value))
    add(library.ALLOW, "preadv2", equal(5, 0))
    add(library.ALLOW, "prlimit64", equal(0, 0))
    # A stream pair reaches nothing but its other end. A datagram pair could send to any named socket.
    add(library.ALLOW, "socketpair", equal(0, socket.AF_UNIX), equal(1, socket.SOCK_STREAM, mask=0xF))
    for name, position, values in (
        ("fcntl", 1, _FCNTLS),
        ("ioctl", 1, _IOCTLS),
        ("prctl", 0, _THREAD_NAME_PRCTLS),
        ("madvise", 2, _MADVICE),
    ):
        for value in values:
            add(library.ALLOW, name, equal(position, value))
    if may_truncate:
        add(library.ALLOW, "open openat truncate")
    else:  # Landlock lets any file be truncated, by path or by opening it with O_TRUNC but not for writing
        for name, position in (("open", 1), ("openat", 2)):
            add(library.ALLOW, name, equal(position, 0, mask=os.O_TRUNC))
            for mode in (os.O_WRONLY, os.O_RDWR):
                add(library.ALLOW, name, equal(position, mode | os.O_TRUNC, mask=os.O_ACCMODE | os.O_TRUNC))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
