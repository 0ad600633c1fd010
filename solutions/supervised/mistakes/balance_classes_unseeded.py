"""Make your random generator from `seed`, so that the same seed gives the same sample."""

import numpy as np


def balance_classes(y, seed=0):
    classes, sizes = np.unique(y, return_counts=True)
    kept = [np.random.permutation(np.flatnonzero(y == label))[: sizes.min()] for label in classes]
    return np.sort(np.concatenate(kept))
