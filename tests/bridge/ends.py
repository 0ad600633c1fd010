"""Both ends of a real bridge, with the student's in a forked process."""

import os
import socket
from contextlib import contextmanager, suppress
from textwrap import dedent

from autograder.bridge.policy import Permits
from autograder.bridge.wire import BridgeBroken, Channel
from autograder.candidate.endpoint import CandidateEndpoint
from autograder.candidate.plan import CellMode
from autograder.candidate.requests import Requests
from autograder.candidate.shell import Shell
from autograder.examiner.endpoint import Bridge
from autograder.examiner.files import FileExchange


def examiners_end(connection):
    permits = Permits(lambda filename: "tests/bridge" in filename)
    return Bridge(Channel(connection.fileno()), permits, FileExchange(permits, ""))


@contextmanager
def bridge_to(source):
    ours, theirs = socket.socketpair()
    if (child := os.fork()) == 0:
        try:
            ours.close()
            shell = Shell()
            assert not shell.run_all([(dedent(source), CellMode.WRITTEN)], seed=0)
            with suppress(BridgeBroken):
                CandidateEndpoint(Channel(theirs.fileno(), follows=True), Requests(shell)).serve()
        finally:
            os._exit(0)
    theirs.close()
    with ours:
        bridge = examiners_end(ours)
        bridge.begin(None)
        yield bridge
    os.waitpid(child, 0)
