"""Faults of this machine that a process meets which the student's code has started. No error need reach Python.

They are told from the process's command, from the scripts that it names, and from the errors that it prints.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from autograder.candidate.faults import OUT_OF_MEMORY, Fault, MachineCause, may_be_a_package

_PROCESS_FILES = r"/proc/(?:self|thread-self|\d|[${%])\S*|mount -t proc|/proc (?:must be|is not|not) mounted"
_OWN_STREAMS = r"/dev/(?:stdin|stdout|stderr|fd/)|(?<=\s)[<>]\((?=[a-z])"  # the shell's `<(command)` is in /dev/fd
_NO_MODULE = re.compile(r"No module named '?([\w.]*\w)'?.*\s*\Z")  # newer Pythons add a suggestion
_NO_PROGRAM = re.compile(r"(?m)^\S*sh: (?:(?:line )?\d+: )?[\w.+-]+: (?:command )?not found$")
_SCRIPT = re.compile(r"[\w./-]+\.(?:py|sh|bash|awk|pl)\b")
_MAX_SCRIPTS, _MAX_TEXT = 5, 100_000


def watch_processes(note: Callable[[Fault], None], has_less_memory: Callable[[], bool]) -> None:
    """From now on, pass each such fault that `subprocess` meets to `note`."""
    popen: Any = subprocess.Popen
    start, communicate = popen._execute_child, popen.communicate

    @wraps(start)
    def starting(process: Any, command: Any, *arguments: Any) -> Any:
        _look_at(note, process.args if isinstance(process.args, list | tuple | str | bytes) else ())
        return start(process, command, *arguments)

    @wraps(communicate)
    def communicating(process: Any, *arguments: Any, **options: Any) -> Any:
        output, errors = streams = communicate(process, *arguments, **options)
        said = (errors or (output if process.returncode else "") or "")[-2000:]
        text = said.decode(errors="replace") if isinstance(said, bytes) else said
        if text and (fault := _missing_path(text) or _lack_told_in(text, has_less_memory())):
            note(fault)
        return streams

    popen._execute_child, popen.communicate = starting, communicating


def watch_system_calls(note: Callable[[Fault], None]) -> None:
    """The same for `os.system`. This slows all code."""
    sys.addaudithook(lambda event, arguments: _look_at(note, arguments[0]) if event == "os.system" else None)


def _look_at(note: Callable[[Fault], None], command: Any) -> None:
    with suppress(TypeError, ValueError, OSError):  # no command at all, which its caller is about to learn
        words = [command] if isinstance(command, str | bytes | os.PathLike) else command
        if fault := _missing_path(_with_its_scripts(" ".join(map(os.fsdecode, words)))):
            note(fault)


def _with_its_scripts(command: str) -> str:
    """The command, and the text of each script in the working folder that it names."""
    texts = [command]
    for path in map(os.path.abspath, _SCRIPT.findall(command[:2000])[:_MAX_SCRIPTS]):
        if path.startswith(os.getcwd()) and os.path.isfile(path):
            with open(os.open(path, os.O_RDONLY), errors="replace") as script:
                texts.append(script.read(_MAX_TEXT))
    return "\n".join(texts)


def _missing_path(text: str) -> Fault | None:
    """No sandbox shows a new process its own part of /proc. One with a root folder of its own has no /dev/stdin."""
    for pattern, is_there in ((_PROCESS_FILES, _may_list_proc), (_OWN_STREAMS, lambda: os.path.lexists("/dev/stdin"))):
        if (found := re.search(pattern, text)) and sys.platform == "linux" and not is_there():
            return Fault(MachineCause.DENIED, f"A process that the code started needs `{found[0][:60]}`")
    return None


def _may_list_proc() -> bool:
    with suppress(OSError):
        return bool(os.listdir("/proc"))
    return False


def _lack_told_in(errors: str, has_less_memory: bool) -> Fault | None:
    if (found := _NO_PROGRAM.search(errors)) or ((found := _NO_MODULE.search(errors)) and may_be_a_package(found[1])):
        cause = MachineCause.PACKAGE
    elif has_less_memory and (found := OUT_OF_MEMORY.search(errors)):
        cause = MachineCause.MEMORY
    else:
        return None
    return Fault(cause, f"A process that the code started said: {found[0].strip()[:200]}")
