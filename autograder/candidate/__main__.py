"""The candidates' warm parent. It never sees a secret or a submission, since each child can read all its memory."""

from __future__ import annotations

import json
import os
import random
import signal
import sys
import warnings
from typing import Any

from autograder.bridge import OUT_OF_MEMORY_STATUS
from autograder.bridge.ambient import fix_entropy
from autograder.bridge.objects import is_installed
from autograder.bridge.warm_up import warm_up
from autograder.bridge.wire import BridgeBroken, Channel
from autograder.candidate.endpoint import CandidateEndpoint
from autograder.candidate.figures import close_fonts
from autograder.candidate.preload import preload, silence_self_checks
from autograder.candidate.requests import Requests
from autograder.candidate.shell import Shell
from autograder.pysource.statements import statements
from autograder.sandbox.self_test import try_to_escape
from autograder.sandbox.server import serve
from autograder.sandbox.ticks import at_each_tick


def _unforkable_state() -> tuple[list[str], ...]:
    """What forked children would share, or lose."""
    local = [name for name, module in sys.modules.items() if not is_installed(module)]
    with open("/proc/self/maps") as maps:
        shared_memory = [line for line in maps if line.split()[1] == "rw-s"]
    return os.listdir("/proc/self/fd"), os.listdir("/proc/self/task"), local, shared_memory, [os.getcwd()]


class Candidates:
    def __init__(self) -> None:
        self._shell = Shell()
        self._main, sys.modules["__main__"] = sys.modules["__main__"], self._shell.module
        vars(os)["cpu_count"] = lambda: 2  # the same on every machine, and a pool of this size is within the limits
        fix_entropy()
        silence_self_checks()

    def prepare(self, request: Any) -> None:
        """Import the modules and parse the released cells that every child will need."""
        modules, sources = request
        if sources:  # a program has no cells
            self._shell.ipython  # noqa: B018 - started once here, not in every child
        preload(modules)
        for source in sources:
            for statement in statements(source):
                statement.binds, statement.mentions  # noqa: B018 - cached for the children
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")

    def settle(self, request: Any, descriptors: list[int]) -> bool:
        """Run the leading given cells once. Returns whether children may start from the state that they leave."""
        cells, seed, plan, packages, shows = request
        preload(packages)
        sys.argv[:] = ["notebook"]
        sys.path.insert(0, "")
        before = _unforkable_state()
        problems = self._shell.run_prelude([tuple(cell) for cell in cells], seed, plan, shows)
        close_fonts()
        is_forkable = not problems and _unforkable_state() == before
        self._random = random.getstate()  # which a fork would seed anew
        sys.stdout, sys.stderr = self._shell.outputs.stdout, self._shell.outputs.stderr
        self._shell.watch_for_machine_faults()
        self._peer = self._endpoint(descriptors[0])
        return is_forkable

    def _endpoint(self, descriptor: int) -> CandidateEndpoint:
        peer = CandidateEndpoint(Channel(descriptor, follows=True), Requests(self._shell))

        def announce(position: tuple[int, int]) -> None:
            peer.loop_watch.begin_step()
            peer.call_back("note", position)

        def interrupt(number: int, frame: Any) -> None:
            if peer.running_student_code:
                raise KeyboardInterrupt

        self._shell.fatal, self._shell.announce = (MemoryError,), announce
        signal.signal(signal.SIGINT, interrupt)
        at_each_tick(peer.loop_watch.on_tick)
        return peer

    def run(self, request: Any, descriptors: list[int]) -> None:
        """Serve an examiner over the one descriptor. With a request, test the sandbox instead."""
        if request is not None:
            os.write(descriptors[0], json.dumps(try_to_escape(*request)).encode())
            return
        random.setstate(self._random)
        try:
            self._peer.serve()
        except (BridgeBroken, MemoryError) as error:
            if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
                os._exit(OUT_OF_MEMORY_STATUS)


warm_up()
serve(Candidates())
