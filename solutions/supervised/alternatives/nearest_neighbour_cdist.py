"""Lets SciPy measure the distances, which the contract allows."""

from scipy.spatial.distance import cdist


def nearest_neighbour(X_train, y_train, X_test):
    return y_train[cdist(X_test, X_train).argmin(axis=1)]
