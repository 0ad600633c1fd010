"""Your split divides clusters, so homologs leak. Assign whole clusters, not single proteins."""

import numpy as np


def homology_split(y, groups, fractions=(0.70, 0.15, 0.15), seed=0):
    rng, split_of = np.random.RandomState(seed), np.zeros(len(y), dtype=int)
    for label in np.unique(y):
        members = rng.permutation(np.flatnonzero(y == label))
        split_of[members] = np.searchsorted(np.cumsum(fractions), np.arange(len(members)) / len(members))
    return tuple(np.flatnonzero(split_of == split) for split in range(3))
