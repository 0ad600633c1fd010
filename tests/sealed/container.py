"""Runs a command as in a plain container: `python tests/sealed/container.py COMMAND...`, as root.

Landlock, seccomp's notifications, `pidfd_open`, mounts and new namespaces really fail, and root has only Docker's
default capabilities. Only the command and its descendants are affected. The variable WITHOUT_CAPABILITIES lists the
numbers of more capabilities to drop.
"""

import ctypes
import errno
import os
import sys

COMMAND = [sys.executable, __file__]
_DOCKERS_CAPABILITIES = (0, 1, 3, 4, 5, 6, 7, 8, 10, 13, 18, 27, 29, 31)
_MISSING = "landlock_create_ruleset landlock_add_rule landlock_restrict_self pidfd_open openat2 clone3 close_range"
_REFUSED = "unshare setns mount mount_setattr pivot_root"
_PR_CAPBSET_DROP, _NEW_LISTENER, _NEW_USER_NAMESPACE = 24, 8, 0x10000000


def enter(without):
    import pyseccomp as library

    rules = library.SyscallFilter(library.ALLOW)
    for names, number in ((_MISSING, errno.ENOSYS), (_REFUSED, errno.EPERM)):
        for name in names.split():
            rules.add_rule(library.ERRNO(number), name)
    for name, position, flag in (("seccomp", 1, _NEW_LISTENER), ("clone", 0, _NEW_USER_NAMESPACE)):
        rules.add_rule(library.ERRNO(errno.EINVAL), name, library.Arg(position, library.MASKED_EQ, flag, flag))
    rules.load()
    for capability in set(range(64)) - (set(_DOCKERS_CAPABILITIES) - set(without)):
        ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0)  # takes effect at the next exec


if __name__ == "__main__":
    enter(map(int, os.environ.get("WITHOUT_CAPABILITIES", "").split()))
    os.execvp(sys.argv[1], sys.argv[1:])
