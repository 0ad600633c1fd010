"""What this machine offers: cores, a sandbox, and the environment that graded code gets."""

from __future__ import annotations

import math
import os
import site
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

UNSOUND_ADVICE = (
    "Keep the course and the submissions out of Python's own folders, and Python where this user can read it."
)
_MEMORY_PER_WORKER = 1 << 30
_PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT", "PYTHONNOUSERSITE")
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "RAYON")


def can_fork() -> bool:
    return sys.platform == "linux" and hasattr(os, "fork") and _importable("resource") and _importable("fcntl")


def _importable(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def why_no_sandbox() -> str:
    """Empty where there is one."""
    if not can_fork():
        return "The sandbox needs Linux. Grade on a Linux machine or in a Linux virtual machine."
    from autograder.sandbox import landlock

    if not landlock.abi():
        return (
            "This kernel offers no Landlock. It needs Linux 5.13 or later with `landlock` in the `lsm=` boot option, "
            "and a container that lets its system calls through (gVisor does not)."
        )
    if not _importable("pyseccomp"):
        return 'The package pyseccomp is missing. Run `pip install ".[all]"` in the autograder checkout.'
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError, AttributeError):
        return "The system library libseccomp (2.5 or later) is missing. Install it, as in `apt install libseccomp2`."
    return ""


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))


def default_jobs(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """One worker for each core that this process may use, within its container's share of processor and memory."""

    def numbers(*files: str) -> list[int]:
        return [int(word) for file in files for word in (cgroups / file).read_text().split()]

    most = [len(cores())]
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # absent, or "max"
            quota, period = numbers(*files)
            most += [math.ceil(quota / period)] if quota > 0 else []
    for file in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            most.append(numbers(file)[0] // _MEMORY_PER_WORKER)
    with suppress(AttributeError, ValueError):
        most.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _MEMORY_PER_WORKER)
    return max(1, min(most))


def extra_packages(secrets: Sequence[str]) -> list[str]:
    """The folders on PYTHONPATH, but for any that holds a secret."""
    folders = [Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    return [str(folder) for folder in folders if not any(Path(secret).is_relative_to(folder) for secret in secrets)]


def font_cache() -> str:
    """matplotlib takes seconds to list the fonts, so the list is kept between runs."""
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "autograder", "matplotlib")


def environment(home: Path, packages: Sequence[str]) -> dict[str, str]:
    """Built from nothing, since the instructor's may hold tokens."""
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **{f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS},
        **dict.fromkeys(("HOME", "USERPROFILE", "IPYTHONDIR", "TMPDIR"), str(home)),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "PYTHONPATH": os.pathsep.join(packages),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "LANG": "C.UTF-8",
        "USER": "student",
        "MPLBACKEND": "Agg",
        "MPLCONFIGDIR": font_cache(),
        "NBGRADER_EXECUTION": "autograde",
        "PIP_NO_INDEX": "1",
        "CUDA_VISIBLE_DEVICES": "",
        "JOBLIB_MULTIPROCESSING": "0",  # it starts fresh interpreters, which need /dev/shm
        "MALLOC_ARENA_MAX": "1",
    }
