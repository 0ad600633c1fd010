"""The monitor: watches one spawner's child from outside the sandbox, and answers the calls that the child must ask for.

It is a process of its own because what it reads of one student's run stays in its memory. The spawner cannot do this
work, since the next student's process is a copy of the spawner.
"""

from __future__ import annotations

import gc
import os
import select
import time
from collections.abc import Callable

from autograder.sandbox.confinement import Access, Confinement
from autograder.sandbox.link import Link
from autograder.sandbox.tree import Tree


def monitor(link: Link, confinement: Confinement, access: Access, spawner: int) -> None:
    """Serve the supervisor until it hangs up. It names each new child, and then asks for that child's usage."""
    answer = confinement.start_monitor(access)
    gc.enable()
    request, listeners = link.receive()
    while True:
        pid, given_size = request
        tree = Tree(pid, spawner, access.limits, access.folder_for_monitor, given_size, forks_are_seen=bool(listeners))
        request, next_listeners = _watch(link, tree, listeners, answer)
        for listener in listeners:
            os.close(listener)
        listeners = next_listeners


def _watch(
    link: Link, tree: Tree, listeners: list[int], answer: Callable[[int, Tree], None]
) -> tuple[list[int], list[int]]:
    """Returns the message that names the next child."""
    watch, answering = select.poll(), 0.0
    for descriptor in (link.connection.fileno(), *listeners):
        watch.register(descriptor, select.POLLIN)
    while True:
        for descriptor, events in watch.poll():
            if descriptor not in listeners:
                request, descriptors = link.receive()
                if request != "usage":
                    return request, descriptors
                usage = tree.usage()
                # A call that is answered here is the child's own work: it is charged for it, and is not asleep.
                asking = any(each in listeners and happened & select.POLLIN for each, happened in watch.poll(0))
                link.send(usage._replace(cpu=usage.cpu + answering, runnable=usage.runnable or asking))
                break  # the other events are stale by now
            if events & select.POLLIN:
                started = time.process_time()
                answer(descriptor, tree)
                answering += time.process_time() - started
            else:
                watch.unregister(descriptor)
