"""What a confined process may reach and use, and the ways to hold it to that.

A new way is a subclass of `Confinement`, added to `AnyConfinement`. Nothing that launches processes needs to change.
"""

from __future__ import annotations

import os
import resource
import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from msgspec import Struct

from autograder.sandbox import Limits, landlock, read_only
from autograder.sandbox.kernel import PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS, PR_SET_PDEATHSIG, drop_capabilities, prctl
from autograder.sandbox.seccomp import Filters, install_plain_filter

if TYPE_CHECKING:
    from autograder.sandbox.tree import Tree

_OPEN_FILES = 512


class Identity(NamedTuple):
    """Where and as whom a process runs under `UserSandbox`."""

    root: str  # the folder that becomes /
    user: int  # its real user, which decides who may signal it
    owner: int  # the user and group as which it uses files. An examiner's is its candidate's, whose files it must read.
    groups: tuple[int, ...]


class Access(Struct, frozen=True):
    readable: tuple[str, ...]
    writable: tuple[str, ...]  # the first is the working folder
    limits: Limits
    scratch: str  # holds the writable folders, and is closed to other users
    identity: Identity | None = None

    @property
    def folder_for_monitor(self) -> str:
        """The path by which the monitor reaches the working folder."""
        return f".{self.writable[0]}" if self.identity else self.writable[0]


class Entered(NamedTuple):
    """The descriptors that confining a process has left it with."""

    listeners: list[int]  # for the monitor, where the kernel will ask it about system calls
    kept: list[int]  # must stay open


class Confinement(Struct, frozen=True, tag=True):
    """Resource limits alone, which is what --no-sandbox leaves. Subclasses add a sandbox."""

    is_sandbox: ClassVar[bool] = False
    needs_jail: ClassVar[bool] = False  # whether each `Access` must have an identity, from a `Jail`

    def describe(self) -> str:
        return "resource limits alone"

    def start_worker(self, access: Access) -> None:
        """Runs first, in the process from which the monitor and the spawner descend."""

    def prepare(self, access: Access) -> Callable[[bool], Entered]:
        """Do the slow parts, in the spawner. Each child calls the result right after its fork, with one thread.

        Its argument says whether the child will run a student's code.
        """
        data_pages = int(Path("/proc/self/statm").read_text().split()[5])
        wanted = {
            # Unlike RLIMIT_AS, this ignores the address space that libraries reserve and never use.
            resource.RLIMIT_DATA: data_pages * resource.getpagesize() + access.limits.memory,
            resource.RLIMIT_FSIZE: access.limits.disk,
            resource.RLIMIT_NOFILE: _OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        ceilings = {name: resource.getrlimit(name)[1] for name in wanted}
        limits = {name: most if 0 <= (most := ceilings[name]) < value else value for name, value in wanted.items()}

        def enter(runs_student_code: bool) -> Entered:
            for name, value in limits.items():
                resource.setrlimit(name, (value, value))
            return Entered([], [])

        return enter

    def start_monitor(self, access: Access) -> Callable[[int, Tree], None]:
        """Runs in the monitor. The result answers one system call that is waiting on a listener."""
        return lambda listener, tree: None


class KernelSandbox(Confinement, frozen=True):
    """Landlock for files, and seccomp for everything else."""

    is_sandbox: ClassVar[bool] = True
    landlock_abi: int
    filters: Filters

    def describe(self) -> str:
        return f"Landlock ABI {self.landlock_abi} and seccomp"

    def start_worker(self, access: Access) -> None:
        if read_only.is_possible(access.scratch):
            read_only.enter(access.scratch)

    def prepare(self, access: Access) -> Callable[[bool], Entered]:
        set_limits = super().prepare(access)
        shared = [(path, landlock.READ) for path in access.readable] + [(os.devnull, landlock.WRITE)]
        rules = [landlock.open_rule(path, rights) for path, rights in shared]
        prctl(PR_SET_NO_NEW_PRIVS, 1)  # each child inherits both
        drop_capabilities()
        self.filters.prepare()

        def enter(runs_student_code: bool) -> Entered:
            set_limits(runs_student_code)
            # The rule is on this very inode, which /proc would drop and make anew unless it is held open.
            own_proc = landlock.open_rule("/proc/self", landlock.READ)
            folders = [landlock.open_rule(path, landlock.WRITE) for path in access.writable]
            landlock.restrict([*rules, own_proc, *folders], self.landlock_abi)
            return Entered([self.filters.install(runs_student_code)], [own_proc[0]])

        return enter

    def start_monitor(self, access: Access) -> Callable[[int, Tree], None]:
        from autograder.sandbox.system_calls import answer_call  # here, so that no confined process imports it

        drop_capabilities()  # it looks up files for the child, and must find no more than the child would
        return partial(answer_call, self.filters, access.writable)


class UserSandbox(Confinement, frozen=True):
    """For root on a kernel with less: a private root folder, an unprivileged user and a plain seccomp filter."""

    is_sandbox: ClassVar[bool] = True
    needs_jail: ClassVar[bool] = True
    filter: bytes

    def describe(self) -> str:
        return "separate users, a private root folder and seccomp"

    def prepare(self, access: Access) -> Callable[[bool], Entered]:
        from autograder.sandbox import adaptations  # here, as only this way needs them

        assert access.identity
        set_limits, (root, user, owner, groups) = super().prepare(access), access.identity
        adaptations.stop_at_the_process_limit()
        adaptations.answer_as_the_owner([path for path in access.readable if Path(path).is_relative_to(access.scratch)])

        def enter(runs_student_code: bool) -> Entered:
            set_limits(runs_student_code)
            resource.setrlimit(resource.RLIMIT_NPROC, (access.limits.tasks, access.limits.tasks))
            os.chroot(root)
            os.chdir(access.writable[0])
            os.setgroups(groups)
            os.setresgid(owner, owner, owner)
            real = owner if runs_student_code else user  # an unsealed run has no candidate to be kept apart from
            os.setresuid(real, owner, real)
            drop_capabilities()
            # A change of user clears both. Without the first, the monitor could not see its memory and open files.
            prctl(PR_SET_DUMPABLE, 1)
            prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            prctl(PR_SET_NO_NEW_PRIVS, 1)
            install_plain_filter(self.filter)
            return Entered([], [])

        return enter

    def start_monitor(self, access: Access) -> Callable[[int, Tree], None]:
        """Root without CAP_SYS_PTRACE cannot measure another user's process. Its real user keeps off signals."""
        assert access.identity
        os.chdir(access.identity.root)  # which that user could not reach
        os.setgroups(access.identity.groups)
        os.setegid(access.identity.owner)
        os.seteuid(access.identity.owner)
        return super().start_monitor(access)


AnyConfinement = Confinement | KernelSandbox | UserSandbox
