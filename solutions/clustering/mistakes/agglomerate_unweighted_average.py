"""For average linkage you give both halves of a merged cluster the same weight. Every pair of points counts equally, so
weight the halves by their sizes.
"""

import numpy as np


def agglomerate(X, method):
    n = len(X)
    distances = np.full((2 * n - 1, 2 * n - 1), np.inf)
    distances[:n, :n] = np.linalg.norm(X[:, None] - X, axis=2)
    np.fill_diagonal(distances, np.inf)
    sizes, merges = [1] * n, []
    for new in range(n, 2 * n - 1):
        a, b = np.argwhere(distances == distances.min())[0]
        sizes.append(sizes[a] + sizes[b])
        merges.append([a, b, distances[a, b], sizes[new]])
        distances[new] = distances[:, new] = {
            "single": np.minimum(distances[a], distances[b]),
            "complete": np.maximum(distances[a], distances[b]),
            "average": (distances[a] + distances[b]) / 2,
        }[method]
        distances[[a, b]] = distances[:, [a, b]] = np.inf
    return merges
