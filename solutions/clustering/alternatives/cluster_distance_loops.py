"""Visits the pairs in plain Python."""

import math


def cluster_distance(A, B, method):
    distances = sorted(math.dist(a, b) for a in A for b in B)
    if method == "average":
        return sum(distances) / len(distances)
    return distances[0 if method == "single" else -1]
