"""A child that is killed before it has said anything must not leave its supervisor waiting."""

import socket

from autograder.sandbox.link import Link
from autograder.sandbox.server import _introduce


def test_a_silent_child_is_still_introduced():
    (from_child, child), (to_supervisor, supervisor) = socket.socketpair(), socket.socketpair()
    with from_child, to_supervisor, supervisor:
        child.close()
        _introduce(4242, Link(from_child), Link(to_supervisor))
        assert Link(supervisor).receive() == (4242, [])
