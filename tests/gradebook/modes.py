import subprocess
import sys


def obeying_modes(course, *arguments):
    """Runs a command that file modes bind, even as root: it drops CAP_DAC_OVERRIDE first."""
    drop = "import ctypes, os, sys; ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)"
    start = f"{drop}; os.execv(sys.executable, [sys.executable, '-m', 'autograder', *sys.argv[1:]])"
    return subprocess.run([sys.executable, "-c", start, "-C", course, *arguments], capture_output=True, text=True)
