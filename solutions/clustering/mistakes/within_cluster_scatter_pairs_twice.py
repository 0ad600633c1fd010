"""You count each pair of points twice, once in each order. Halve the sum over pairs."""

import numpy as np


def within_cluster_scatter(X, labels):
    same = labels[:, None] == labels
    return np.sum((X[:, None] - X)[same] ** 2)
