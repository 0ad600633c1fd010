"""Fresh installs of this checkout that any user can read, sharing this environment's packages by hard links."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
_UNNEEDED = """
    *autograder* test site-packages idlelib babel dask debugpy distributed fontTools functorch
    jupyterlab* jupyter_server* jedi matplotlib mypy* networkx notebook* pandas playwright scipy sklearn sympy torch*
""".split()  # noqa: SIM905


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _mirror(source, target):
    def unneeded(folder, names):
        return shutil.ignore_patterns(*_UNNEEDED)(folder, names) if Path(folder) == Path(source) else ()

    shutil.copytree(source, target, copy_function=_link_or_copy, ignore=unneeded, ignore_dangling_symlinks=True)


def copy_project(target):
    shutil.copytree(CHECKOUT / "autograder", target / "autograder", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, target)
    return target


class Python:
    """A copy of this interpreter, which may itself lie in root's home."""

    def __init__(self, prefix):
        library = prefix / "lib" / Path(sysconfig.get_path("stdlib")).name
        _mirror(sysconfig.get_path("stdlib"), library)
        _mirror(sysconfig.get_path("purelib"), library / "site-packages")
        for shared in Path(sys.base_prefix, "lib").glob("libpython*.so*"):
            _link_or_copy(shared.resolve(), prefix / "lib" / shared.name)
        (prefix / "bin").mkdir()
        _link_or_copy(Path(sys.executable).resolve(), prefix / "bin" / "python3")
        self._prefix = prefix
        self.environment = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(prefix / "lib"), "HOME": str(prefix)}

    def environment_with(self, folder, *requirement):
        """Install into a new virtual environment, and return its `autograder` command."""
        self._run(self._prefix / "bin" / "python3", "-m", "venv", "--without-pip", "--system-site-packages", folder)
        options = ["--no-deps", "--no-build-isolation", "--no-index", "--isolated"]
        self._run(folder / "bin" / "python", "-m", "pip", "install", *options, *requirement)
        return folder / "bin" / "autograder"

    def _run(self, *command):
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def build_wheel(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=CHECKOUT, check=True)
    return next(folder.glob("*.whl"))
