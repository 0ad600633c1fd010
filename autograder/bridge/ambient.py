"""The global random generators: fixed seeds, and carrying a test's own seed over to the student's code."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy.random
from numpy.random import bit_generator

_ENTROPY = random.Random(0)
_seed_python, _seed_numpy = random.seed, numpy.random.seed
_ACCESS: dict[str, tuple[str, str, str]] = {
    "random": ("getstate", "setstate", "seed"),
    "numpy.random": ("get_state", "set_state", "seed"),
    "torch": ("get_rng_state", "set_rng_state", "manual_seed"),
}


def seed_everything(seed: int) -> None:
    _seed_python(seed)
    _seed_numpy(seed)
    _ENTROPY.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def fix_entropy() -> None:
    """Make `default_rng()` without a seed repeatable too."""
    bit_generator.randbits = _ENTROPY.getrandbits  # type: ignore[attr-defined]


def state_of(library: str) -> Any:
    return getattr(sys.modules[library], _ACCESS[library][0])()


def states() -> dict[str, Any]:
    return {library: state_of(library) for library in _ACCESS if library in sys.modules}


def set_state(library: str, state: Any) -> None:
    __import__(library)
    getattr(sys.modules[library], _ACCESS[library][1])(state)


class SeedWatch:
    """Notices when a test seeds a generator. States go one way only: a student must not steer a test's inputs."""

    def __init__(self) -> None:
        self._watched: set[str] = set()
        self._sent: dict[str, Any] = {}

    def begin(self) -> None:
        self._sent.clear()
        for library in (_ACCESS.keys() & sys.modules.keys() if len(self._watched) < 3 else set()) - self._watched:
            self._watched.add(library)
            for name in _ACCESS[library][1:]:
                setattr(sys.modules[library], name, self._noticing(library, getattr(sys.modules[library], name)))

    def _noticing(self, library: str, seed: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(seed)
        def noticed(*arguments: Any, **keywords: Any) -> Any:
            self._sent[library] = None
            return seed(*arguments, **keywords)

        return noticed

    def news(self, digest: Callable[[Any], object]) -> list[tuple[str, Any]]:
        """The seeded generators that the test has moved since it last called the student's code."""
        news = []
        for library, sent in self._sent.items():
            if (now := digest(state := state_of(library))) != sent:
                self._sent[library] = now
                news.append((library, state))
        return news


SEEDS = SeedWatch()
