"""Inside a warm parent. It forks one spawner for each worker, and a spawner forks one confined child at a time."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, Protocol

import msgspec

from autograder.sandbox import ParentLost
from autograder.sandbox.confinement import Cage, Confinement
from autograder.sandbox.folder import remove
from autograder.sandbox.kernel import PR_SET_CHILD_SUBREAPER, PR_SET_PDEATHSIG, prctl
from autograder.sandbox.link import Link
from autograder.sandbox.semaphores import use_unnamed_semaphores


class Program(Protocol):
    def prepare(self, request: Any) -> Any:
        """Runs in the warm parent."""

    def settle(self, request: Any) -> Any:
        """Runs once in each spawner, in its folder."""

    def run(self, request: Any, descriptors: list[int]) -> None:
        """Runs in a confined child."""


def serve(program: Program) -> NoReturn:
    """Obey the supervisor until it goes, then leave nothing behind."""
    link, scratch = Link(socket.socket(fileno=int(sys.argv[1]))), Path(sys.argv[2])
    gc.disable()
    with suppress(ParentLost):
        while True:
            (command, request), descriptors = link.receive()
            if command == "prepare":
                link.send(program.prepare(request))
                continue
            gc.freeze()  # so that no child's collector writes to the pages that it shares
            if os.fork() == 0:
                link.connection.close()
                _exit_after(_spawn, program, Link(socket.socket(fileno=descriptors[0])), *request)
            os.close(descriptors[0])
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


def _spawn(program: Program, link: Link, settings: Any, core: int | None, request: Any) -> None:
    confinement = msgspec.convert(settings, Confinement)
    folder = confinement.writable[0]
    if core is not None:
        os.sched_setaffinity(0, {core})
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    os.chdir(folder)
    os.environ.update(HOME=folder, TMPDIR=folder)
    tempfile.tempdir, sys.dont_write_bytecode = folder, True
    link.send([os.getpid(), program.settle(request)])
    cage = Cage(confinement)
    gc.freeze()
    while True:
        request, descriptors = link.receive()
        ours, theirs = socket.socketpair()
        child = os.fork()
        if child == 0:
            link.connection.close()
            ours.close()
            _exit_after(_confine_and_run, program, Link(theirs), cage, folder, request, descriptors)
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
            _reap_all()
        link.send(status)


def _introduce(child: int, from_child: Link, supervisor: Link) -> None:
    """Passes on the child's first words, so that the supervisor is not left waiting if it is killed before them."""
    try:
        words, listeners = from_child.receive()
    except ParentLost:
        words, listeners = child, []
    supervisor.send(words, listeners)
    for listener in listeners:
        os.close(listener)


def _confine_and_run(program: Program, link: Link, cage: Cage, folder: str, request: Any, own: list[int]) -> None:
    try:
        os.setpgid(0, 0)
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        os.chdir(folder)
        for_supervisor, kept = cage.enter()
    except OSError as error:
        link.send(str(error))
        return
    link.send(os.getpid(), for_supervisor)
    link.connection.detach()
    os.dup2(1, 2)  # 1 is the null device; 2 was the parents' log
    start = 3
    for descriptor in sorted(own + kept):
        os.closerange(start, descriptor)
        start = descriptor + 1
    os.closerange(start, 1 << 20)
    use_unnamed_semaphores()
    gc.enable()
    program.run(request, own)
