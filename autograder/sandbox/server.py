"""Inside a warm parent. For each worker it forks a monitor and a spawner, which forks one confined child at a time."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Protocol

import msgspec

from autograder.sandbox import ParentLost
from autograder.sandbox.confinement import Access, AnyConfinement, Confinement, Entered
from autograder.sandbox.folder import remove
from autograder.sandbox.kernel import PR_SET_CHILD_SUBREAPER, PR_SET_PDEATHSIG, bare_fork, prctl, use_huge_pages
from autograder.sandbox.link import Link
from autograder.sandbox.private_multiprocessing import adapt_multiprocessing, reserve_addresses_at_each_fork
from autograder.sandbox.ticks import tick_for_good

_CHILDS_DESCRIPTORS = 3  # at most
_MORE_DESCRIPTORS = 64  # far more than are opened to start one child, and each takes the lowest free number


class ForkedService(Protocol):
    """What a warm parent is there to run: examiners or candidates."""

    def prepare(self, request: Any) -> Any:
        """Runs in the warm parent."""

    def settle(self, request: Any, descriptors: list[int]) -> Any:
        """Runs once in each spawner, in its folder. Each child's descriptors will have these numbers, in order.

        What it builds here, no child need build. A child pays for each page of memory that it writes to.
        """

    def run(self, request: Any, descriptors: list[int]) -> None:
        """Runs in a confined child."""


def serve(program: ForkedService) -> NoReturn:
    """Obey the supervisor until it goes, then leave nothing behind."""
    link, scratch = Link(socket.socket(fileno=int(sys.argv[1]))), Path(sys.argv[2])
    adapt_multiprocessing()
    # To word a ModuleNotFoundError, Python 3.15 lists each folder on sys.path, and fails where one may not be read.
    vars(traceback)["_find_incompatible_extension_module"] = lambda name: None
    gc.disable()
    with suppress(ParentLost):
        while True:
            (command, request), descriptors = link.receive()
            if command == "prepare":
                link.send(program.prepare(request))
                continue
            if command == "use huge pages":
                use_huge_pages()
                continue
            gc.freeze()  # so that no child's collector writes to the pages that it shares
            if os.fork() == 0:
                link.connection.close()
                _exit_after(_start_worker, program, descriptors, request)
            for descriptor in descriptors:
                os.close(descriptor)
    _reap_all()
    remove(scratch)
    os._exit(0)


def _exit_after(function: Callable[..., None], *arguments: Any) -> NoReturn:
    try:
        function(*arguments)
    except ParentLost:
        pass
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(70)
    os._exit(0)


def _reap_all() -> None:
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _start_worker(program: ForkedService, descriptors: list[int], order: Any) -> None:
    """Become the monitor, with the spawner as its child. Many kernels let only an ancestor reach a process's memory."""
    confinement, access, core, request = msgspec.convert(order, tuple[AnyConfinement, Access, int | None, Any])
    spawners_link, monitors_link = (Link(socket.socket(fileno=descriptor)) for descriptor in descriptors)
    if core is not None:
        os.sched_setaffinity(0, {core})
    confinement.start_worker(access)
    if (spawner := os.fork()) == 0:
        monitors_link.connection.close()
        _exit_after(_spawn, program, spawners_link, confinement, access, request)
    from autograder.sandbox.monitor import monitor  # here, so that no confined process imports it

    spawners_link.connection.close()
    with monitors_link.connection, suppress(ParentLost):
        monitor(monitors_link, confinement, access, spawner)
    _reap_all()


def _spawn(program: ForkedService, link: Link, confinement: Confinement, access: Access, request: Any) -> None:
    """The spawner's life: fork a child for each request, and kill it with all its descendants when told to."""
    folder = access.writable[0]
    adopts_orphans = _adopt_orphans()
    os.chdir(folder)
    os.environ.update(HOME=folder, TMPDIR=folder)
    tempfile.tempdir, sys.dont_write_bytecode = folder, True
    places = [os.open(os.devnull, os.O_RDWR) for _ in range(_CHILDS_DESCRIPTORS)]
    link.send(program.settle(request, places))
    enter = confinement.prepare(access)
    fork = bare_fork if threading.active_count() == 1 else os.fork
    # Before Linux 5.9 a range of descriptors is closed one by one, so the range must be short.
    past_descriptors = max(map(int, os.listdir("/proc/self/fd"))) + _MORE_DESCRIPTORS
    reserve_addresses_at_each_fork(but_not_in=os.getpid())
    gc.freeze()
    while True:
        (request, runs_student_code), descriptors = link.receive()
        ours, theirs = socket.socketpair()
        child = fork()
        if child == 0:
            link.connection.close()
            ours.close()
            if runs_student_code:
                tick_for_good()
            confine, own = partial(enter, runs_student_code), list(map(os.dup2, descriptors, places))
            _exit_after(_confine_and_run, program, Link(theirs), confine, folder, request, own, past_descriptors)
        try:
            with suppress(OSError):
                os.setpgid(child, child)
            for descriptor in descriptors:
                os.close(descriptor)
            theirs.close()
            with ours:
                _introduce(child, Link(ours), link)
            # The child stays unreaped until now, so that its number cannot pass to another process.
            link.receive()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
            os.kill(child, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            _reap_all() if adopts_orphans else _wait_for_group(child)
        link.send(status)


def _adopt_orphans() -> bool:
    """Become the parent of each descendant whose own parent ends. Older versions of gVisor cannot."""
    try:
        prctl(PR_SET_CHILD_SUBREAPER, 1)
    except OSError:
        return False
    return True


def _wait_for_group(leader: int) -> None:
    """Wait for a killed group to be gone, but not for long: a container's first process may never reap its zombies."""
    with suppress(ProcessLookupError):
        for _ in range(100):
            os.killpg(leader, 0)
            time.sleep(0.005)


def _introduce(child: int, from_child: Link, supervisor: Link) -> None:
    """Passes on the child's first words, so that the supervisor is not left waiting if it is killed before them."""
    try:
        words, listeners = from_child.receive()
    except ParentLost:
        words, listeners = child, []
    supervisor.send(words, listeners)
    for listener in listeners:
        os.close(listener)


def _confine_and_run(
    program: ForkedService,
    link: Link,
    enter: Callable[[], Entered],
    folder: str,
    request: Any,
    own: list[int],
    past_descriptors: int,
) -> None:
    """In the child. It keeps no descriptor but its `own`, since any other would be shared with later children."""
    try:
        os.setpgid(0, 0)
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        os.chdir(folder)
        listeners, kept = enter()
        null = os.open(os.devnull, os.O_RDWR)  # opened anew, since even its flags and locks could carry a message
    except OSError as error:
        link.send(str(error))
        return
    link.send(os.getpid(), listeners)
    link.connection.detach()
    for standard in range(3):
        os.dup2(null, standard)
    start = 3
    for descriptor in sorted(own + kept):
        os.closerange(start, descriptor)
        start = descriptor + 1
    os.closerange(start, past_descriptors)
    gc.enable()
    program.run(request, own)
