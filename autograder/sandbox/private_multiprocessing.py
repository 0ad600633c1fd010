"""Makes `multiprocessing` work without /dev/shm and named sockets, which all students would share.

This is for honest code. It enforces nothing: code that undoes it meets the sandbox's refusals.
"""

from __future__ import annotations

import _multiprocessing
import _posixshmem
import ctypes
import mmap
import os
import socket
import tempfile
from contextlib import suppress
from itertools import count
from multiprocessing import connection, context, heap, managers, resource_tracker
from typing import Any

_SemLock: Any = _multiprocessing.SemLock
_LIBC = ctypes.CDLL(None)
_PAGES: list[mmap.mmap] = []  # a lock holds only its page's address

# A manager's address names a socket pair. To connect is to send one end of a new pair through it.
_PAIRS: dict[str, tuple[socket.socket, socket.socket]] = {}
_SPARE_ADDRESSES: list[str] = []
_SPARES = 2
_NUMBERS = count()


def adapt_multiprocessing() -> None:
    """Call it once, before any notebook's code runs."""
    # A process that is not forked cannot find a notebook's functions, and Python 3.14 no longer forks by default.
    contexts = vars(context)["_concrete_contexts"]
    contexts.update(spawn=contexts["fork"], forkserver=contexts["fork"])
    vars(context)["_default_context"]._default_context = contexts["fork"]
    vars(_multiprocessing)["SemLock"] = _UnnamedSemaphore
    heap.Arena._choose_dir = lambda arena, size: tempfile.gettempdir()  # type: ignore[attr-defined]
    vars(_posixshmem).update(
        shm_open=lambda name, flags, mode=0o600: os.open(_shared_memory_path(name), flags, mode),
        shm_unlink=lambda name: os.unlink(_shared_memory_path(name)),
    )
    for name in ("register", "unregister", "ensure_running"):  # the whole folder is cleared after each run
        setattr(resource_tracker, name, lambda *arguments: None)
    _adapt_managers()


def reserve_addresses_at_each_fork(but_not_in: int = 0) -> None:
    """So that a pool can reach a manager that starts after it. `but_not_in` is the process that students share."""

    def reserve() -> None:
        while len(_SPARE_ADDRESSES) < _SPARES and os.getpid() != but_not_in:
            _SPARE_ADDRESSES.append(_new_address())

    os.register_at_fork(before=reserve, after_in_child=_SPARE_ADDRESSES.clear)


class _UnnamedSemaphore(_SemLock):
    def __new__(cls, kind: int, value: int, maximum: int, name: str, unlink: bool) -> Any:
        _PAGES.append(page := mmap.mmap(-1, mmap.PAGESIZE))  # shared with forked children, and no one else
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        if _LIBC.sem_init(ctypes.c_void_p(address), 1, value):
            raise OSError("cannot make a semaphore")
        return _SemLock._rebuild(address, kind, maximum, None)


def _shared_memory_path(name: str) -> str:
    return os.path.join(tempfile.gettempdir(), f".shared-memory-{name.lstrip('/')}")


def _new_address() -> str:
    _PAIRS[address := f"manager-{os.getpid()}-{next(_NUMBERS)}"] = socket.socketpair()
    return address


class _PairListener:
    def __init__(self, address: str) -> None:
        self._address, self._last_accepted = address, None

    def accept(self) -> Any:
        _, descriptors, _, _ = socket.recv_fds(_PAIRS[self._address][0], 1, 1)
        if not descriptors:
            raise ConnectionAbortedError("the manager has shut down")
        return connection.Connection(descriptors[0])

    def close(self) -> None:
        pass


def _connect(address: str) -> Any:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        socket.send_fds(_PAIRS[address][1], [b"+"], [theirs.fileno()])
        return connection.Connection(ours.detach())


def _adapt_managers() -> None:
    manager_class: Any = managers.BaseManager
    start, finalize = manager_class.start, manager_class._finalize_manager
    listen, connect = vars(connection)["SocketListener"], vars(connection)["SocketClient"]

    def start_at_a_pair(manager: Any, *arguments: Any, **keywords: Any) -> None:
        if manager._address is None:
            manager._address = _SPARE_ADDRESSES.pop(0) if _SPARE_ADDRESSES else _new_address()
        start(manager, *arguments, **keywords)

    def finalize_with_its_pair(process: Any, address: Any, *arguments: Any) -> None:
        finalize(process, address, *arguments)
        for end in _PAIRS.pop(address, ()):
            with end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)  # in every process that has a copy, so that none waits for it

    manager_class.start, manager_class._finalize_manager = start_at_a_pair, staticmethod(finalize_with_its_pair)
    vars(connection).update(
        SocketListener=lambda address, *rest: _PairListener(address) if address in _PAIRS else listen(address, *rest),
        SocketClient=lambda address: _connect(address) if address in _PAIRS else connect(address),
    )
