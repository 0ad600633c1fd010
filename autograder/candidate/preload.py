"""What both warm parents do to the modules that their children will use, so that no child need pay for it."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import cache
from importlib import import_module
from typing import Any

from autograder.bridge.types import load_library

# These act when imported, or cannot be forked once they are.
_LEFT_TO_CHILDREN = frozenset({"__main__", "antigravity", "this", "tensorflow", "keras", "jax", "pyspark"})


# Libraries do some of their set-up on first use, such as searching for plug-ins.
_FIRST_USES = {
    "numpy": "import numpy as np; np.unique(np.linalg.solve(np.eye(2), np.ones(2))).mean()",
    "pandas": "import pandas as pd; pd.DataFrame({'a': [1.0], 'b': ['x']}).groupby('b').mean().fillna(0)",
    "sklearn": "from sklearn.utils import check_X_y; check_X_y([[0.0], [1.0]], [0, 1])",
    "sklearn.linear_model": "from sklearn import linear_model as m; m.LogisticRegression().fit([[0], [1]], [0, 1])",
    "torch": "import torch; torch.nn.Linear(2, 2)(torch.ones(1, 2)).relu().mean().backward()",
}


def preload(modules: Iterable[str]) -> None:
    """Import those that can be, and use the large libraries once."""
    for name in modules:
        if name not in sys.modules and _LEFT_TO_CHILDREN.isdisjoint(name.split(".")):
            with suppress(Exception, SystemExit):  # whichever cell needs it will report that
                import_module(name)
    for name in ("pandas", "scipy.sparse", "torch"):
        if name in sys.modules:
            load_library(name)
    if "torch" in sys.modules:
        _load_batches_in_this_process()
    for name in [name for name in _FIRST_USES if name in sys.modules]:
        with suppress(Exception):
            exec(_FIRST_USES.pop(name), {})


def silence_self_checks() -> None:
    """A student's calls of `autograder.check` and `submit` are for their own notebook, and do nothing in grading."""
    vars(sys.modules["autograder"]).update(dict.fromkeys(("check", "submit"), lambda *_, **__: None))


@cache
def _load_batches_in_this_process() -> None:
    """A DataLoader's workers need /dev/shm and named sockets, and would hang without them."""
    loader_class = import_module("torch.utils.data").DataLoader
    batches = loader_class.__iter__

    def without_workers(loader: Any) -> Any:
        vars(alone := copy(loader)).update(num_workers=0, persistent_workers=False, timeout=0)
        return batches(alone)

    loader_class.__iter__ = without_workers
