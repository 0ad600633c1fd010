"""You have exchanged a and b: a counts towards the word being present, b towards its being absent."""

import numpy as np


def map_estimate(X, a, b):
    return (np.sum(X, axis=0) + b - 1) / (len(X) + a + b - 2)
