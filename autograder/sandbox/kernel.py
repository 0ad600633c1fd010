"""The few system calls that Python does not wrap."""

from __future__ import annotations

import ctypes
import os
from functools import cache

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 36, 38
_CAPABILITY_VERSION_3 = 0x20080522


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None) -> int:
    wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc(), function)(*wide)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def syscall(number: int, *arguments: int | bytes | None) -> int:
    return _call("syscall", number, *arguments)


def prctl(option: int, value: int) -> None:
    _call("prctl", option, value, 0, 0, 0)


def drop_capabilities() -> None:
    """For good: with no_new_privs set, not even root's exec brings them back."""
    _call("capset", bytes((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)), bytes(24))
