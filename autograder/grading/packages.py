"""The slow libraries that one submission imports and the reference does not, so that its worker can have them loaded.

The choice depends on that submission alone, and so a score cannot depend on the rest of the class.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from autograder.pysource import lexical

# They are imported outside the sandbox, so a student must not be able to name just any module.
_LIBRARIES = frozenset(
    "cv2 matplotlib networkx pandas PIL plotly scipy seaborn skimage sklearn statsmodels sympy torch".split()  # noqa: SIM905
)
_IS_NO_INTERFACE = re.compile(r"^_|test|setup|conf|run|launch|bin|script|example|bench|backend|distributed")
_CONFIGURES_IMPORTS = re.compile(r"\b(?:environ|putenv|sys\.(?:path|modules|meta_path))\b|%(?:set_)?env")


def packages_to_preload(sources: Iterable[str], paths: Iterable[str], loaded: Collection[str]) -> tuple[str, ...]:
    """`paths` are those of the files in the working folder, which may hide a library. `loaded` need no import."""
    text = "\n".join(sources)
    named = [parts for name in lexical.imported_names(text) if (parts := name.split("."))[0] in _LIBRARIES]
    if not named or _CONFIGURES_IMPORTS.search(text):
        return ()
    hidden = {part.removesuffix(".py") for path in paths for part in path.split("/")}
    modules = {_module(*parts[:2]) for parts in named if parts[0] not in hidden}
    return tuple(sorted(module for module in modules if module and module not in loaded))


@lru_cache(maxsize=1024)
def _module(package: str, member: str = "") -> str:
    """The member's full name if it is a public module, else the package's. Empty if that is not installed."""
    if (spec := find_spec(package)) is None:
        return ""
    places = (Path(folder, member[:100]) for folder in spec.submodule_search_locations or () if member)
    is_module = any(place.with_suffix(".py").is_file() or (place / "__init__.py").is_file() for place in places)
    return f"{package}.{member}" if is_module and not _IS_NO_INTERFACE.search(member) else package
