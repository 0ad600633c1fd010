"""Your estimate ignores b. The denominator needs the pseudo-counts of both outcomes."""

import numpy as np


def map_estimate(X, a, b):
    return (np.sum(X, axis=0) + a - 1) / (len(X) + 2 * (a - 1))
