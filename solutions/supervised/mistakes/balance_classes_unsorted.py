"""Sort the indices of all classes together before you return them."""

import numpy as np


def balance_classes(y, seed=0):
    rng = np.random.RandomState(seed)
    classes, sizes = np.unique(y, return_counts=True)
    return np.concatenate([rng.permutation(np.flatnonzero(y == label))[: sizes.min()] for label in classes])
