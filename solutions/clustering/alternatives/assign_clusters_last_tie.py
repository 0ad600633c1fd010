"""Plain Python that breaks ties towards the last centre, and returns a list."""

import math


def assign_clusters(X, centres):
    return [min(reversed(range(len(centres))), key=lambda k: math.dist(x, centres[k])) for x in X]
