"""The folders that every confined process may read: Python, its packages and the system's libraries."""

from __future__ import annotations

import mimetypes
import os
import site
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterable
from pathlib import Path

_SYSTEM = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/local/share/fonts /etc/fonts
    /usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /etc/timezone /dev/urandom /dev/random /proc/cpuinfo
    /proc/meminfo /sys/devices/system/cpu /sys/fs/cgroup
"""
# Not all of share/ or etc/, where nbgrader keeps its exchange and Jupyter its tokens.
_IN_PYTHONS_PREFIX = "bin lib lib64 pyvenv.cfg fonts etc/fonts share/fonts share/zoneinfo"


def interpreter_paths() -> list[str]:
    """Not sys.path, which with an editable install holds the course. Some lead through symbolic links."""
    paths = [*_SYSTEM.split(), *site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    paths += [*zoneinfo.TZPATH, *map(str, mimetypes.knownfiles)]  # openpyxl, for one, reads the latter on import
    for prefix in (sys.prefix, sys.base_prefix):
        paths += [os.path.join(prefix, name) for name in _IN_PYTHONS_PREFIX.split()]
    paths += [str(Path(__file__).parents[1]), *(path for path in sys.path if path.endswith("-packages"))]
    return sorted({path for path in paths if os.path.exists(path)})


def outermost(paths: Iterable[str]) -> list[str]:
    """The real paths of those that exist, without any that lies inside another."""
    real = {Path(path).resolve() for path in paths if os.path.exists(path)}
    return sorted(str(path) for path in real if real.isdisjoint(path.parents))
