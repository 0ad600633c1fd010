"""Adds the two kinds of pseudo-count separately, in single precision, and returns a list."""

import numpy as np


def map_estimate(X, a, b):
    present = X.astype(np.float32).sum(axis=0) + (a - 1)
    absent = (X == 0).astype(np.float32).sum(axis=0) + (b - 1)
    return (present / (present + absent)).tolist()
