"""You draw every component equally often. Draw component k with probability weights[k]."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    components = rng.choice(len(weights), size=n)
    X = np.empty((n, means.shape[1]))
    for k in np.unique(components):
        rows = np.flatnonzero(components == k)
        X[rows] = rng.multivariate_normal(means[k], covariances[k], size=len(rows))
    return X, components
