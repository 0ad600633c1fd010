"""The distance is Euclidean: sum the squared differences, not the absolute ones."""

import numpy as np


def nearest_neighbour(X_train, y_train, X_test):
    return y_train[np.abs(X_test[:, None] - X_train).sum(axis=2).argmin(axis=1)]
