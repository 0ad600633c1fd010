"""Fixed seeds for the global random generators, so that code which draws from them gets the same score every time."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy.random
from numpy.random import bit_generator

_ENTROPY = random.Random(0)
_seed_generator, _seed_numpy = random.Random.seed, numpy.random.seed
PYTHON_GENERATOR: random.Random = vars(random)["_inst"]


def seed_everything(seed: int) -> None:
    _seed_generator(PYTHON_GENERATOR, seed)
    _seed_numpy(seed)
    _seed_generator(_ENTROPY, seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextmanager
def generators_kept() -> Iterator[None]:
    """Draws made within leave the global generators as they were."""
    torch = sys.modules.get("torch")
    states = random.getstate(), numpy.random.get_state(), torch and torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        numpy.random.set_state(states[1])
        torch.set_rng_state(states[2]) if torch else None


def _seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    _seed_generator(self, _ENTROPY.getrandbits(128) if a is None else a, version)


def fix_entropy() -> None:
    """Make `default_rng()`, `random.Random()` and `random.seed()` repeatable, which would seed from the system."""
    bit_generator.randbits = _ENTROPY.getrandbits  # type: ignore[attr-defined]
    _seed.__name__ = _seed.__qualname__ = "seed"
    random.Random.seed = _seed  # type: ignore[method-assign]
    random.seed = PYTHON_GENERATOR.seed
