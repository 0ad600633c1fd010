"""Accumulates sums in one pass, and returns nested lists."""

import numpy as np


def update_centres(X, labels, centres):
    sums, counts = np.zeros_like(centres), np.bincount(labels, minlength=len(centres))
    np.add.at(sums, labels, X)
    return [(sums[k] / count if count else centres[k]).tolist() for k, count in enumerate(counts)]
