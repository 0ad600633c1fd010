"""Visits each pair of points once, in plain Python."""

import math
from itertools import combinations


def within_cluster_scatter(X, labels):
    pairs = combinations(range(len(X)), 2)
    return sum(math.dist(X[i], X[j]) ** 2 for i, j in pairs if labels[i] == labels[j])
