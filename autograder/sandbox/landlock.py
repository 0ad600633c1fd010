"""File access rules, through Landlock's three system calls."""

from __future__ import annotations

import os
import stat
import struct
import sys
from collections.abc import Iterable

from autograder.sandbox.kernel import syscall

# Lowers the version used, to show what an older kernel enforces.
ABI_VARIABLE = "AUTOGRADER_LANDLOCK_ABI"

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_REG, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE

READ = _EXECUTE | _READ_FILE | _READ_DIR
# No links, pipes or devices can be made, so whoever reads the folder later meets only regular files.
WRITE = READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_REG | _REFER | _TRUNCATE


def abi() -> int:
    """The version that this kernel offers, or 0."""
    if sys.platform != "linux":
        return 0
    try:
        offered = syscall(_CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0
    return min(offered, int(os.environ.get(ABI_VARIABLE, offered)))


def open_rule(path: str, rights: int) -> tuple[int, int]:
    """A rule that gives these rights to a file, or to everything below a folder."""
    descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
    return descriptor, rights if stat.S_ISDIR(os.fstat(descriptor).st_mode) else rights & _ON_FILES


def restrict(rules: Iterable[tuple[int, int]], version: int) -> None:
    """Deny this thread and its descendants everything that the version can control, but for the rules."""
    handled = (1 << (16 if version >= 5 else 15 if version >= 3 else 12 + version)) - 1
    tcp = 3 if version >= 4 else 0
    # Signals and sockets are left to seccomp. Version 6 could scope them, but RHEL 9 reports it and lacks that part.
    ruleset = syscall(_CREATE_RULESET, struct.pack("QQ", handled, tcp), 16, 0)
    for descriptor, rights in rules:
        syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & handled, descriptor), 0)
    syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
