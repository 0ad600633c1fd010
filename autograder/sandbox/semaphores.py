"""Locks for `multiprocessing` in private memory. Its own need /dev/shm, which all students would share."""

from __future__ import annotations

import _multiprocessing
import ctypes
import mmap
from typing import Any

_SemLock: Any = _multiprocessing.SemLock
_LIBC = ctypes.CDLL(None)
_PAGES: list[mmap.mmap] = []  # a lock holds only its page's address


class _Unnamed(_SemLock):
    def __new__(cls, kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
        _PAGES.append(page := mmap.mmap(-1, mmap.PAGESIZE))  # shared with forked children, and no one else
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        if _LIBC.sem_init(ctypes.c_void_p(address), 1, value):
            raise OSError("cannot make a semaphore")
        return _SemLock._rebuild(address, kind, maximum, None)


def use_unnamed_semaphores() -> None:
    """Call it after the last fork that separates one student from another."""
    vars(_multiprocessing)["SemLock"] = _Unnamed
