"""A real IPython shell without a kernel, for magics, shell escapes and `display`."""

from __future__ import annotations

import base64
import re
import subprocess
import sys
from types import ModuleType
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.candidate.outputs import MAX_TEXT, Outputs

# With no network, these would only wait and retry.
_NEEDS_NETWORK = re.compile(
    r"\b(pip3?|conda|mamba|apt|apt-get)\b.*\b(install|update|upgrade)\b|^\s*(wget|curl|git clone)\b"
)


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], metadata: Any = None, *_: Any, **__: Any) -> None:
        encoded = {kind: base64.b64encode(it).decode() if isinstance(it, bytes) else it for kind, it in data.items()}
        texts = {kind: text for kind, text in encoded.items() if isinstance(text, str)}
        self.shell.outputs.add({"output_type": "display_data", "data": texts, "metadata": {}})

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.take()


class _Shell(InteractiveShell):
    outputs: Outputs

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        return None, "agg"

    def init_virtualenv(self) -> None:
        pass

    def system(self, cmd: str) -> None:
        if _NEEDS_NETWORK.search(cmd):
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
    shell.outputs, shell.display_pub = outputs, _Publisher(parent=shell, shell=shell)
    sys.modules["__main__"] = main
    for name in ("exit", "quit"):  # Python's own raise SystemExit, which ends a loop; IPython's do not
        vars(module).pop(name, None)
    vars(module).update(names)
    return shell
