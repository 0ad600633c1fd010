"""Expands the square, in single precision."""

import numpy as np


def assign_clusters(X, centres):
    X, centres = X.astype(np.float32), centres.astype(np.float32)
    return np.argmax(2 * X @ centres.T - (centres**2).sum(axis=1), axis=1)
