"""What this machine offers: cores, a sandbox, and the environment that graded code gets."""

from __future__ import annotations

import hashlib
import math
import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.sandbox.confinement import Confinement

UNSOUND_ADVICE = (
    "Keep the course and the submissions out of Python's own folders, and Python where this user can read it."
)
NO_SANDBOX_ADVICE = "To run code that you trust without one, pass --no-sandbox."
_ROOTS_CAPABILITIES = {
    0: "CHOWN",
    1: "DAC_OVERRIDE",
    3: "FOWNER",
    5: "KILL",
    6: "SETGID",
    7: "SETUID",
    18: "SYS_CHROOT",
    27: "MKNOD",
}
_MEMORY_PER_WORKER = 1 << 30
_PASSED_ON = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT", "PYTHONNOUSERSITE")
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA", "RAYON")


def can_fork() -> bool:
    """Whether the warm backend can run here."""
    return sys.platform == "linux" and hasattr(os, "fork") and _importable("resource") and _importable("fcntl")


def _importable(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def why_no_sandbox() -> str:
    """Empty where there is one."""
    if not can_fork():
        return "The sandbox needs Linux. Grade in a Linux container, as docs/sandbox.md shows, or a virtual machine."
    if not _importable("pyseccomp"):
        return 'The package pyseccomp is missing. Run `pip install ".[instructor]"` in the autograder checkout.'
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError, AttributeError):
        return "The system library libseccomp (2.5 or later) is missing. Install it, as in `apt install libseccomp2`."
    if (first := _why_no_kernel_sandbox()) and (second := _why_no_user_sandbox()):
        return f"{first} {second}"
    return ""


def _why_no_kernel_sandbox() -> str:
    from autograder.sandbox import landlock, seccomp

    if not landlock.abi():
        return "This kernel offers no Landlock, which needs Linux 5.13 or later with `landlock` in its `lsm=` option."
    if not seccomp.has_notifications():
        return "This kernel or container does not let the grader answer its children's system calls."
    with suppress(OSError):
        if int(Path("/proc/sys/kernel/yama/ptrace_scope").read_text()) > 1:
            return "The grader cannot answer its children's system calls while kernel.yama.ptrace_scope is above 1."
    return ""


def _why_no_user_sandbox() -> str:
    from autograder.sandbox.kernel import capabilities

    if os.geteuid():
        return "Without that, the sandbox needs root. Grade as root, for example in a container (see docs/sandbox.md)."
    if lacking := [name for bit, name in _ROOTS_CAPABILITIES.items() if not capabilities() >> bit & 1]:
        options = " ".join(f"--cap-add {name}" for name in lacking)
        return (
            f"Without that, the sandbox needs capabilities that root lacks here. Start the container with `{options}`."
        )
    return ""


def choose_confinement(sandbox: bool | None) -> Confinement | None:
    """`sandbox` is as for a grader. Returns None where not even limits can be set, which is everywhere but Linux."""
    lack = "" if sandbox is False else why_no_sandbox()
    if lack and sandbox:
        raise AutograderError(f"There is no sandbox here, so no one was graded. {lack}", NO_SANDBOX_ADVICE)
    if not can_fork():
        return None
    from autograder.sandbox import landlock
    from autograder.sandbox.confinement import Confinement, KernelSandbox, UserSandbox
    from autograder.sandbox.seccomp import compile_filters, compile_plain_filter

    if sandbox is False or lack:
        return Confinement()
    if _why_no_kernel_sandbox():
        return UserSandbox(compile_plain_filter())
    return KernelSandbox(landlock.abi(), compile_filters(landlock.abi()))


def cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))


def container_memory(cgroups: Path = Path("/sys/fs/cgroup")) -> int | None:
    """The bytes that this container may use, where that is limited."""
    for file in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):  # absent, or "max"
            return int((cgroups / file).read_text())
    return None


def default_jobs(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """One worker for each core that this process may use, within its container's share of processor and memory."""

    def numbers(*files: str) -> list[int]:
        return [int(word) for file in files for word in (cgroups / file).read_text().split()]

    most = [len(cores())]
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # absent, or "max"
            quota, period = numbers(*files)
            most += [math.ceil(quota / period)] if quota > 0 else []
    if memory := container_memory(cgroups):
        most.append(memory // _MEMORY_PER_WORKER)
    with suppress(AttributeError, ValueError):
        most.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _MEMORY_PER_WORKER)
    return max(1, min(most))


def has_spare_memory(cgroups: Path = Path("/sys/fs/cgroup")) -> bool:
    """Whether some hundred megabytes may be spent on speed. For Linux only."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(installed, container_memory(cgroups) or installed) >= 3 * _MEMORY_PER_WORKER


def _search_path(variable: str, secrets: Sequence[str]) -> list[str]:
    """The folders that an environment variable lists, but for any that holds a secret."""
    folders = [Path(entry).resolve() for entry in os.environ.get(variable, "").split(os.pathsep) if entry]
    return [str(folder) for folder in folders if not any(Path(secret).is_relative_to(folder) for secret in secrets)]


def extra_packages(secrets: Sequence[str]) -> list[str]:
    """The folders on PYTHONPATH that graded code may use."""
    return _search_path("PYTHONPATH", secrets)


def extra_libraries(secrets: Sequence[str]) -> list[str]:
    """The folders on LD_LIBRARY_PATH that graded code may use. A home folder holds too much else."""
    return _search_path("LD_LIBRARY_PATH", [*secrets, os.path.realpath(os.path.expanduser("~"))])


def font_cache() -> Path | None:
    """Where matplotlib's list of fonts is kept between runs, since it takes seconds to make."""
    spec = find_spec("matplotlib") if _importable("matplotlib") else None
    if spec and spec.origin:
        install = hashlib.sha256(os.fsencode(f"{spec.origin} {os.path.getmtime(spec.origin)}")).hexdigest()[:16]
        caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        return Path(caches, "autograder", f"fonts-{install}").absolute()
    return None


def provide_font_list(variables: Mapping[str, str]) -> None:
    """Put the list where these variables tell matplotlib to look. Confined code cannot make it, and would warn."""
    if (cache := font_cache()) is None:
        return
    folder = variables["MPLCONFIGDIR"]
    with suppress(OSError):
        shutil.copytree(cache, folder, copy_function=shutil.copyfile)
        return
    subprocess.run([sys.executable, "-P", "-c", "import matplotlib.font_manager"], env=variables, capture_output=True)
    if any(Path(folder).glob("fontlist-*.json")):
        with suppress(OSError):  # a home that is read-only, or another run that was faster
            cache.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache.parent) as draft:  # so that no run reads half a list
                shutil.copytree(folder, Path(draft, "fonts")).rename(cache)


def environment(home: Path, secrets: Sequence[str]) -> dict[str, str]:
    """The variables that graded code gets. They are built from nothing, since the instructor's may hold tokens."""
    libraries = extra_libraries(secrets)
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **{f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS},
        **dict.fromkeys(("HOME", "USERPROFILE", "IPYTHONDIR", "TMPDIR"), str(home)),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "PYTHONPATH": os.pathsep.join(extra_packages(secrets)),
        **({"LD_LIBRARY_PATH": os.pathsep.join(libraries)} if libraries else {}),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "LANG": "C.UTF-8",
        "USER": "student",
        "MPLBACKEND": "Agg",
        "MPLCONFIGDIR": str(home / "matplotlib"),
        "NBGRADER_EXECUTION": "autograde",
        "PIP_NO_INDEX": "1",
        "CUDA_VISIBLE_DEVICES": "",
        "JOBLIB_MULTIPROCESSING": "0",  # it starts fresh interpreters, which need /dev/shm
        "MALLOC_ARENA_MAX": "1",
    }
