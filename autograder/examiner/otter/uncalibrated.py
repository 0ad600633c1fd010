"""What a case may do where there is no reference's run to show that. Only then is it judged from the case's text."""

from __future__ import annotations

import ast
import builtins
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name

from autograder.bridge.policy import Cause
from autograder.candidate.preload import preload
from autograder.examiner.cells.names import LIBRARY
from autograder.examiner.cells.source import CellSource, nodes
from autograder.examiner.context import Context
from autograder.examiner.files import USES_FILES
from autograder.examiner.messages import CheckPolicy, NameSource
from autograder.pysource import lexical

_MODULES = {
    **{name: name for name in ("numpy", "pandas", "scipy", "sklearn", "matplotlib", "torch", "sympy")},
    **{name: name for name in sys.stdlib_module_names},
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "stats": "scipy.stats",
}


# A method of these could be what compares an answer with the expected value, as `equals` does.
_DATA_TYPES = "builtins.str builtins.list builtins.dict builtins.set builtins.float numpy.ndarray".split()  # noqa: SIM905
_DATA_TYPES += ["pandas.DataFrame", "pandas.Series", "pandas.Index"]
_COMPARING = frozenset({"allclose", "isclose", "equal", "equals", "compare", "simplify"})


def policy_for(source: CellSource) -> CheckPolicy:
    """Modules and builtins are the test's own. It may call those methods of an answer that plain data lacks."""
    names = _module_table(source)
    found = (node for line in source.lines for node in nodes(line.statement) if isinstance(node, ast.Attribute))
    members = {node.attr for node in found if ast.unparse(node.value).partition(".")[0] not in names}
    methods = members and members - _COMPARING - _members_of_data()
    return CheckPolicy(names=names, operations=frozenset({USES_FILES, *methods, *["attributes"] * bool(methods)}))


@cache
def _members_of_data() -> set[str]:
    members: set[str] = set()
    for name in _DATA_TYPES:
        with suppress(ImportError):
            members.update(dir(resolve_name(name)))
    return members


def _module_table(source: CellSource) -> dict[str, NameSource]:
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
