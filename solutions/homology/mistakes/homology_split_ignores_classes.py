"""Your splits have the right sizes, but not the right classes. Sum the deficit only over the classes that are present
in the cluster."""

import numpy as np


def homology_split(y, groups, fractions=(0.70, 0.15, 0.15), seed=0):
    rng, split_of = np.random.RandomState(seed), np.full(len(y), -1)
    targets = np.array(fractions) * len(y)
    for cluster in rng.permutation(np.unique(groups)):
        deficits = (targets - [np.sum(split_of == split) for split in range(3)]) / targets
        split_of[groups == cluster] = rng.choice(np.flatnonzero(np.isclose(deficits, deficits.max())))
    return tuple(np.flatnonzero(split_of == split) for split in range(3))
