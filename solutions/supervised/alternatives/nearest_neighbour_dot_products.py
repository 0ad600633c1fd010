"""Expands the squared distance into dot products, in float32."""

import numpy as np


def nearest_neighbour(X_train, y_train, X_test):
    known, unknown = X_train.astype(np.float32), X_test.astype(np.float32)
    return y_train.astype(np.float32)[((known**2).sum(axis=1) - 2 * unknown @ known.T).argmin(axis=1)]
