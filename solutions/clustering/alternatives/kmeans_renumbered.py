"""Stops once nothing moves, overwrites its argument, numbers the clusters backwards and returns lists."""

import numpy as np


def kmeans(X, centres, max_iter):
    for _ in range(max_iter):
        moved = update_centres(X, np.asarray(assign_clusters(X, centres)), centres)
        if np.allclose(moved, centres):
            break
        centres[:] = moved
    return centres[::-1].tolist(), list(assign_clusters(X, centres[::-1]))
