"""The parts that start and measure a confined process."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from autograder.sandbox import Limits
from autograder.sandbox.link import Link
from autograder.sandbox.server import _introduce
from autograder.sandbox.tree import Tree


def test_a_silent_child_is_still_introduced():
    (from_child, child), (to_supervisor, supervisor) = socket.socketpair(), socket.socketpair()
    with from_child, to_supervisor, supervisor:
        child.close()
        _introduce(4242, Link(from_child), Link(to_supervisor))
        assert Link(supervisor).receive() == (4242, [])


def test_a_process_whose_first_thread_waits_for_a_busy_one_is_not_asleep(tmp_path):
    source = """
import threading, time
def work():
    print(flush=True)
    while time.process_time() < 60: pass
threading.Thread(target=work).start()
"""
    with subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE, process_group=0) as process:
        try:
            process.stdout.readline()
            tree = Tree(process.pid, os.getpid(), Limits(1 << 30, 1 << 30, 8), str(tmp_path), 0, forks_are_seen=True)
            while b") S " not in Path(f"/proc/{process.pid}/stat").read_bytes():
                time.sleep(0.01)
            assert sum(tree.usage().runnable for _ in range(50)) > 25
        finally:
            process.kill()


@pytest.mark.parametrize(("megabytes", "breach"), [(1024, ""), (20, "used more than 20 MB")])
def test_a_process_whose_first_thread_has_ended_is_still_measured(tmp_path, megabytes, breach):
    source = """
import ctypes, threading, time
hoard = b"x" * 60_000_000
threading.Thread(target=time.sleep, args=[600]).start()
ctypes.CDLL(None).pthread_exit(0)
"""
    with subprocess.Popen([sys.executable, "-c", source], process_group=0) as process:
        try:
            tree = Tree(process.pid, 0, Limits(megabytes << 20, 1 << 30, 8), str(tmp_path), 0, forks_are_seen=False)
            while b") Z " not in Path(f"/proc/{process.pid}/stat").read_bytes():
                time.sleep(0.01)
            assert tree.usage().breach.partition(" of ")[0] == breach
        finally:
            process.kill()
