"""Your merged cluster keeps the number of one of its parts. The cluster made in row i is number N + i."""

from itertools import combinations

import numpy as np


def agglomerate(X, method):
    clusters = dict(enumerate(X[:, None]))
    merges = []
    while len(clusters) > 1:
        height, a, b = min(
            (cluster_distance(clusters[a], clusters[b], method), a, b) for a, b in combinations(clusters, 2)
        )
        clusters[a] = np.vstack([clusters[a], clusters.pop(b)])
        merges.append([a, b, height, len(clusters[a])])
    return np.array(merges)
