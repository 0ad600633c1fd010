"""Tells an error that the grading machine caused from one that the student's code would raise anywhere."""

from __future__ import annotations

import dis
import errno
import linecache
import os
import re
import socket
import sys
import traceback
from collections.abc import Iterator
from difflib import get_close_matches
from enum import StrEnum
from importlib.util import find_spec
from types import FrameType
from typing import NamedTuple


class MachineCause(StrEnum):
    """The reasons for such a hold. `review` groups holds by these words."""

    PACKAGE = "the code needs a package that this machine lacks"
    GPU = "the code needs a GPU"
    NETWORK = "the code needs the network"
    DENIED = "the sandbox denied something that the code needs"
    PATH = "a library could not open a path on the student's own machine"
    MEMORY = "the code ran out of memory, and has less here than the assignment allows"


class Fault(NamedTuple):
    """A statement or call that could not finish here. Without a cause, it ran out of time or crashed."""

    cause: MachineCause | None
    detail: str = ""


# As Python, NumPy, PyTorch, C++, the C library and its loader say it.
OUT_OF_MEMORY = re.compile(
    r"(?i)MemoryError|out of memory|(?:can't|cannot|unable to|could not) allocate|bad_alloc|memory allocation"
    r"|can't start new thread|failed to map segment"
)

_MAX_FRAMES = 1100  # a little over Python's usual limit
_GPU = re.compile(r"(?i)(?<![a-z])(cuda|nvidia|gpu|mps)(?![a-z])")
_OWN_FILE = re.compile(r"(\w+_)?(helper|util)s?(_\w+)?|mine|my_\w+")
_COMMON_PACKAGES = ("numpy", "pandas", "matplotlib", "scipy", "sklearn", "torch")
_COMMON_MODULES = ("math", "random", "collections", "itertools", "functools", "statistics", "datetime", "string")
_SPELT_LIKE_THOSE = frozenset({"mathy", "pandasai", "pandoc", "scapy", "torchx"})
_SYSTEM_FOLDERS = ("/etc/", "/usr/", "/sys/", "/dev/")
_SCRATCH_FOLDERS = ("/", "/tmp", "/var/tmp", "/home", "/mnt")  # where code makes a file or folder of its own
_REACH_OTHER_PROCESSES = frozenset({"kill", "killpg", "pidfd_send_signal", "prlimit", "fcntl"})
_REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSYS, errno.EOPNOTSUPP)


def machine_cause(error: BaseException) -> MachineCause | None:
    """Why this machine is to blame for the error, or for one that led to it. None if it is not."""
    return next(filter(None, map(_cause, _chain(error))), None)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether it, or an error that led to it, says so."""
    return any(OUT_OF_MEMORY.search(f"{type(each).__name__}: {each}") for each in _chain(error))


def shorten_endless_recursion(error: BaseException) -> None:
    """Code that has raised the recursion limit leaves a traceback that would take seconds to read."""
    link = error.__traceback__ if isinstance(error, RecursionError) else None
    for _ in range(_MAX_FRAMES):
        if link is None:
            return
        last, link = link, link.tb_next
    last.tb_next = None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):  # a chain can be a loop
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _cause(error: BaseException) -> MachineCause | None:
    frames = list(traceback.walk_tb(error.__traceback__))
    if not frames:
        return None
    frame, line = frames[-1]
    if isinstance(error, ModuleNotFoundError):
        return MachineCause.PACKAGE if error.name and may_be_a_package(error.name) else None
    if isinstance(error, AssertionError | RuntimeError | SystemError) and not isinstance(error, NotImplementedError):
        text = str(error) or linecache.getline(frame.f_code.co_filename, line)  # `assert torch.cuda.is_available()`
        is_misspelt_device = text.startswith("Expected one of cpu")
        return MachineCause.GPU if _GPU.search(text) and not is_misspelt_device else None
    if isinstance(error, FileNotFoundError) and frame.f_code.co_name == "_execute_child":  # a program, for subprocess
        return None if os.sep in str(error.filename) else MachineCause.PACKAGE
    if not isinstance(error, OSError) or _is_raised_by_hand(error):
        return None
    if isinstance(error, socket.gaierror) or (error.errno in _REFUSALS and frame.f_globals is vars(socket)):
        return MachineCause.NETWORK
    if isinstance(error, FileNotFoundError) and _is_left_out_of_the_root(error.filename):
        return MachineCause.DENIED
    return MachineCause.DENIED if error.errno in _REFUSALS and _is_harmless(error, frame) else None


def may_be_a_package(module: str) -> bool:
    """False for a wrong name inside an installed package, a misspelt common name, and a file of the student's own."""
    parent, _, name = module.rpartition(".")
    if parent:  # only a namespace package, which has no file, gets its parts from separate installs
        return getattr(sys.modules.get(parent), "__file__", "") is None and not os.path.isdir(parent)
    if name in sys.modules or find_spec(name):  # it is installed, so a test has banned it
        return False
    if _OWN_FILE.fullmatch(name.lower()):
        return False
    if any(f"{name}.py" in files for _, _, files in os.walk(".")):  # handed in, but not where the import looks
        return False
    near = get_close_matches(name.lower(), [*_COMMON_PACKAGES, *_COMMON_MODULES], cutoff=0.8)
    # A name that is much longer, or begins otherwise, is more often a package that builds on the common one.
    meant = [each for each in near if each[0] == name[0].lower() and abs(len(each) - len(name)) <= 1]
    return name in _SPELT_LIKE_THOSE or not any(map(find_spec, meant))


def _is_raised_by_hand(error: BaseException) -> bool:
    """Whether it began at a `raise` statement, and so not in a system call."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return bool(last and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS")


def _is_left_out_of_the_root(path: object) -> bool:
    """In a sandbox with a root folder of its own, the system's files and the code's own /proc are simply missing."""
    if not isinstance(path, str | bytes | os.PathLike) or os.path.exists("/proc/self/stat") or sys.platform != "linux":
        return False
    return os.path.abspath(os.fsdecode(path)).startswith((*_SYSTEM_FOLDERS, "/proc/self/", f"/proc/{os.getpid()}/"))


def _is_harmless(error: OSError, frame: FrameType) -> bool:
    """Using a scratch file or reading the system's is harmless. Reaching for others' files or processes is not."""
    paths = [each for each in (error.filename, error.filename2) if isinstance(each, str | bytes | os.PathLike)]
    if not paths:
        return _REACH_OTHER_PROCESSES.isdisjoint(frame.f_code.co_names)
    return all(_is_harmless_path(os.path.realpath(os.fsdecode(path))) for path in paths)


def _is_harmless_path(path: str) -> bool:
    here, folder = os.getcwd(), os.path.dirname(path)
    is_new_beside = folder == os.path.dirname(here) and not os.path.exists(path)  # such as ../results.csv
    return is_new_beside or folder in _SCRATCH_FOLDERS or path.startswith((*_SYSTEM_FOLDERS, here))
