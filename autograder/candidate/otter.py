"""Stands in for the package `otter`, which students' notebooks import. Importing this module puts it in that place.

The examiner runs the tests, so `grader.check("q1")` and `grader.export()` have nothing to do here.
"""

from __future__ import annotations

import sys
from typing import Any

__version__ = "7.0.0"


class _Grader:
    """What a notebook calls `grader`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    def check(self, *arguments: Any, **options: Any) -> None:
        pass

    check_all = export = to_pdf = run_plugin = add_plugin_files = submit = check


Notebook = _Grader

sys.modules.update(dict.fromkeys(("otter", "otter.check", "otter.check.notebook"), sys.modules[__name__]))
