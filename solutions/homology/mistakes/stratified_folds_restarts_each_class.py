"""Each class starts again at fold 0, so the first folds get all the leftovers. Go on dealing where the last class
stopped."""

import numpy as np


def stratified_folds(y, k, seed=0):
    rng, folds = np.random.RandomState(seed), np.zeros(len(y), dtype=int)
    for label in np.unique(y):
        members = rng.permutation(np.flatnonzero(y == label))
        folds[members] = np.arange(len(members)) % k
    return folds
