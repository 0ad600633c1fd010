"""`argmax` always takes the first of several equal deficits. Choose among them with `rng.choice`."""

import numpy as np


def homology_split(y, groups, fractions=(0.70, 0.15, 0.15), seed=0):
    targets, split_of = np.outer(fractions, np.bincount(y)), np.zeros(len(y), dtype=int)
    held = np.zeros_like(targets)
    for cluster in np.random.RandomState(seed).permutation(np.unique(groups)):
        members = groups == cluster
        chosen = np.argmax((targets - held)[:, np.unique(y[members])].sum(axis=1) / targets.sum(axis=1))
        split_of[members] = chosen
        np.add.at(held[chosen], y[members], 1)
    return tuple(np.flatnonzero(split_of == split) for split in range(3))
