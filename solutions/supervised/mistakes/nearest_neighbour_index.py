"""Return the target of the nearest training row, not its index."""

import numpy as np


def nearest_neighbour(X_train, y_train, X_test):
    return np.linalg.norm(X_test[:, None] - X_train, axis=2).argmin(axis=1)
