"""What a confined process may reach and use, and the step that binds it."""

from __future__ import annotations

import mimetypes
import os
import resource
import site
import sys
import sysconfig
from pathlib import Path

from msgspec import Struct

from autograder.sandbox import landlock
from autograder.sandbox.kernel import PR_SET_NO_NEW_PRIVS, drop_capabilities, prctl
from autograder.sandbox.seccomp import Filter

MEGABYTE = 1 << 20
_OPEN_FILES = 512
_SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/share/zoneinfo /etc/fonts
    /etc/ld.so.cache /etc/localtime /etc/timezone /dev/urandom /dev/random /proc/cpuinfo /proc/meminfo
    /sys/devices/system/cpu /sys/fs/cgroup
"""


class Limits(Struct, frozen=True):
    """For a process together with all its descendants."""

    memory: int  # bytes, beyond what its warm parent holds
    disk: int
    tasks: int


class Confinement(Struct, frozen=True):
    readable: tuple[str, ...]
    writable: tuple[str, ...]
    limits: Limits
    landlock_abi: int = 0  # 0 leaves only the limits
    filter: Filter | None = None


def interpreter_paths() -> list[str]:
    """Python, its packages and the system's libraries. Not sys.path: with an editable install that is the course."""
    paths = [*_SYSTEM.split(), *site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    paths += map(str, mimetypes.knownfiles)  # which openpyxl, for one, reads when it is imported
    for prefix in (sys.prefix, sys.base_prefix):
        paths += [os.path.join(prefix, name) for name in ("bin", "lib", "lib64", "pyvenv.cfg")]
    paths += [str(Path(__file__).parents[1]), *(path for path in sys.path if path.endswith("-packages"))]
    real = {Path(path).resolve() for path in paths if os.path.exists(path)}
    return sorted(str(path) for path in real if real.isdisjoint(path.parents))


class Cage:
    """A confinement with its slow parts done, ready to be entered by each forked child."""

    def __init__(self, confinement: Confinement) -> None:
        self._confinement = confinement
        shared = [(path, landlock.READ) for path in confinement.readable] + [(os.devnull, landlock.WRITE)]
        self._rules = [landlock.open_rule(path, rights) for path, rights in shared if os.path.exists(path)]
        data_pages = int(Path("/proc/self/statm").read_text().split()[5])
        wanted = {
            # Unlike RLIMIT_AS, this ignores the address space that libraries reserve and never use.
            resource.RLIMIT_DATA: data_pages * resource.getpagesize() + confinement.limits.memory,
            resource.RLIMIT_FSIZE: confinement.limits.disk,
            resource.RLIMIT_NOFILE: _OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        ceilings = {name: resource.getrlimit(name)[1] for name in wanted}
        self._limits = {
            name: most if 0 <= (most := ceilings[name]) < value else value for name, value in wanted.items()
        }

    def enter(self) -> tuple[list[int], list[int]]:
        """Call right after the fork, with one thread. Returns the descriptors for the supervisor, and those to keep."""
        for name, value in self._limits.items():
            resource.setrlimit(name, (value, value))
        if self._confinement.filter is None:
            return [], []
        # The rule is on this very inode, which /proc would drop and make anew unless it is held open.
        own_proc = landlock.open_rule("/proc/self", landlock.READ)
        folders = [landlock.open_rule(path, landlock.WRITE) for path in self._confinement.writable]
        prctl(PR_SET_NO_NEW_PRIVS, 1)
        drop_capabilities()
        landlock.restrict([*self._rules, own_proc, *folders], self._confinement.landlock_abi)
        return [self._confinement.filter.install()], [own_proc[0]]
