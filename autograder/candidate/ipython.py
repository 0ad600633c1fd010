"""A real IPython shell without a kernel, for magics, shell escapes and `display`."""

from __future__ import annotations

import base64
import os
import re
import subprocess
import sys
import traceback
from types import CodeType, ModuleType
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.candidate.figures import png_of
from autograder.candidate.outputs import MAX_TEXT, Outputs
from autograder.candidate.own_code import compile_own

# With no network, these would only wait and retry.
_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get)\b.*\b(install|update|upgrade)\b")
_DOWNLOADS = re.compile(r"^\s*(wget|curl|gdown|git clone)\b")


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], metadata: Any = None, *_: Any, **__: Any) -> None:
        encoded = {kind: base64.b64encode(it).decode() if isinstance(it, bytes) else it for kind, it in data.items()}
        texts = {kind: text for kind, text in encoded.items() if isinstance(text, str)}
        self.shell.outputs.add({"output_type": "display_data", "data": texts, "metadata": {}})

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.take()


class _Compiler(CachingCompiler):
    """Code that a magic such as %time or %run compiles is the student's own too."""

    def __call__(self, source: Any, filename: str, symbol: str, **_: Any) -> CodeType:
        return compile_own(source, str(filename), symbol, self.flags)


class _Shell(InteractiveShell):
    outputs: Outputs
    # %pushd needs the home of this submission's process, not that of the parent in which the shell was started.
    home_dir = property(lambda self: os.path.expanduser("~"), lambda self, folder: None)

    def safe_execfile(self, *arguments: Any, **options: Any) -> None:
        super().safe_execfile(*arguments, **options | {"shell_futures": True})  # which makes it use our compiler

    def showtraceback(self, *_: Any, **__: Any) -> None:
        sys.last_value = self.outputs.swallowed_error = sys.exception()
        print(*traceback.format_exception_only(sys.last_value), file=sys.stderr)

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "agg"

    def init_virtualenv(self) -> None:
        pass

    def system(self, cmd: str) -> None:
        """Run a `!` command, unless it needs the network."""
        if _INSTALLS.search(cmd) or _DOWNLOADS.search(cmd):
            self.outputs.skipped_a_download |= bool(_DOWNLOADS.search(cmd))
            print(f"[skipped, since grading has no network: {cmd}]")
            return
        done = subprocess.run(
            self.var_expand(cmd, depth=1), shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        sys.stdout.write(done.stdout[:MAX_TEXT].decode(errors="replace"))
        self.user_ns["_exit_code"] = done.returncode


def start(module: ModuleType, outputs: Outputs) -> Any:
    """It leaves `__main__` as it was, and the names that the module already has."""
    config = Config({"HistoryManager": {"enabled": False}})
    main, names = sys.modules["__main__"], dict(vars(module))
    _Shell.clear_instance()
    shell = _Shell.instance(config=config, user_module=module)
    shell.compile = _Compiler()
    shell.db = {}  # %cd keeps its history here, and the folder of the usual one cannot be written
    shell.outputs, shell.display_pub = outputs, _Publisher(parent=shell, shell=shell)
    shell.display_formatter.formatters["image/png"].for_type(
        "matplotlib.figure.Figure", lambda figure: png_of(figure) if outputs.showing else None
    )
    sys.modules["__main__"] = main
    # Python's own `exit` raises SystemExit, which ends a loop. IPython's `open` would hide a patched one.
    for name in ("exit", "quit", "open"):
        vars(module).pop(name, None)
    vars(module).update(names)
    return shell
