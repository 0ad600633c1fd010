"""Whose name is it, where there is no reference to show that? Modules and builtins are the test's; the rest are not."""

from __future__ import annotations

import ast
import builtins
import sys
from collections import Counter

from autograder.bridge.policy import Cause
from autograder.candidate.preload import preload
from autograder.examiner.cells.names import LIBRARY
from autograder.examiner.cells.source import CellSource, nodes
from autograder.examiner.context import Context
from autograder.examiner.messages import NameSource
from autograder.pysource import lexical

_MODULES = {
    **{name: name for name in ("numpy", "pandas", "scipy", "sklearn", "matplotlib", "torch", "sympy")},
    **{name: name for name in sys.stdlib_module_names},
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "stats": "scipy.stats",
}


def module_table(source: CellSource) -> dict[str, NameSource]:
    """The names that the case uses only to reach what the module of that usual name has, as in `np.isclose`."""
    found = [node for line in source.lines for node in nodes(line.statement)]
    uses = Counter(node.id for node in found if isinstance(node, ast.Name))
    reached = [(n.value.id, n.attr) for n in found if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name)]
    reached = [(name, member) for name, member in reached if name in source.reads and name in _MODULES]
    preload(_MODULES[name] for name, _ in reached)
    fitting = Counter(name for name, member in reached if hasattr(sys.modules.get(_MODULES[name]), member))
    return {name: NameSource(LIBRARY, (_MODULES[name], "")) for name in fitting if fitting[name] == uses[name]}


def doubt_rebound_builtins(source: CellSource, context: Context) -> None:
    """The case may mean the student's own `sum` or `max`, so failing with Python's is no verdict."""
    if context.bridge and (names := source.reads & vars(builtins).keys()):
        cells = (text for text, _ in context.job.cells if not names.isdisjoint(lexical.words(text)))
        if rebound := names & lexical.bindings("\n".join(cells)):
            detail = f"The notebook has its own {min(rebound)}, and no solution shows which one the test means."
            context.bridge.permits.distrust_failure(Cause.ONE_PROCESS, detail)
