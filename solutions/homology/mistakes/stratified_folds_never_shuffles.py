"""Your folds do not depend on `seed`. Shuffle the members of each class before you deal them out."""

import numpy as np


def stratified_folds(y, k, seed=0):
    return np.argsort(np.argsort(y, kind="stable")) % k
