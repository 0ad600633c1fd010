"""You use single linkage whatever the method is. Pass the method on to cluster_distance."""

from functools import cache
from itertools import combinations

import numpy as np


def agglomerate(X, method):
    clusters = dict(enumerate(X[:, None]))
    distance = cache(lambda pair: cluster_distance(*map(clusters.get, pair), method="single"))
    merges = []
    for new in range(len(X), 2 * len(X) - 1):
        pair = min(combinations(clusters, 2), key=distance)
        clusters[new] = np.vstack([clusters.pop(old) for old in pair])
        merges.append([*pair, distance(pair), len(clusters[new])])
    return np.array(merges)
