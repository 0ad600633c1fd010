"""Measures every pair of clusters afresh for each merge."""

from itertools import combinations

import numpy as np


def agglomerate(X, method):
    members = {i: [i] for i in range(len(X))}
    merges = []
    while len(members) > 1:
        pairs = combinations(members, 2)
        height, a, b = min((cluster_distance(X[members[a]], X[members[b]], method), a, b) for a, b in pairs)
        union = members[len(X) + len(merges)] = members.pop(a) + members.pop(b)
        merges.append((a, b, height, len(union)))
    return np.array(merges, dtype=np.float32)
