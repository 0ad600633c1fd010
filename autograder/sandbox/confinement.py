"""What a confined process may reach and use, and the ways to hold it to that.

A new way is a subclass of `Confinement`, added to `AnyConfinement`. Nothing that launches processes needs to change.
"""

from __future__ import annotations

import os
import resource
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from msgspec import Struct

from autograder.sandbox import Limits, landlock, read_only
from autograder.sandbox.kernel import PR_SET_NO_NEW_PRIVS, drop_capabilities, prctl
from autograder.sandbox.seccomp import Filters

if TYPE_CHECKING:
    from autograder.sandbox.tree import Tree

_OPEN_FILES = 512


class Access(Struct, frozen=True):
    readable: tuple[str, ...]
    writable: tuple[str, ...]  # the first is the working folder
    limits: Limits
    scratch: str  # holds the writable folders, and is closed to other users


class Entered(NamedTuple):
    """The descriptors that confining a process has left it with."""

    listeners: list[int]  # for the monitor, where the kernel will ask it about system calls
    kept: list[int]  # must stay open


class Confinement(Struct, frozen=True, tag=True):
    """Resource limits alone, which is what --no-sandbox leaves. Subclasses add a sandbox."""

    is_sandbox: ClassVar[bool] = False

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

    def start_worker(self, access: Access) -> None:
        if read_only.is_possible(access.scratch):
            read_only.enter(access.scratch)

    def prepare(self, access: Access) -> Callable[[bool], Entered]:
        set_limits = super().prepare(access)
        shared = [(path, landlock.READ) for path in access.readable] + [(os.devnull, landlock.WRITE)]
        rules = [landlock.open_rule(path, rights) for path, rights in shared if os.path.exists(path)]

        def enter(runs_student_code: bool) -> Entered:
            set_limits(runs_student_code)
            # The rule is on this very inode, which /proc would drop and make anew unless it is held open.
            own_proc = landlock.open_rule("/proc/self", landlock.READ)
            folders = [landlock.open_rule(path, landlock.WRITE) for path in access.writable]
            prctl(PR_SET_NO_NEW_PRIVS, 1)
            drop_capabilities()
            landlock.restrict([*rules, own_proc, *folders], self.landlock_abi)
            return Entered([self.filters.install(runs_student_code)], [own_proc[0]])

        return enter

    def start_monitor(self, access: Access) -> Callable[[int, Tree], None]:
        from autograder.sandbox.system_calls import answer_call  # here, so that no confined process imports it

        drop_capabilities()  # it looks up files for the child, and must find no more than the child would
        return partial(answer_call, self.filters, access.writable)


AnyConfinement = Confinement | KernelSandbox
