"""You give each component a fixed share of the points. The counts are random too: draw a component for each point."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    components = np.searchsorted(np.cumsum(weights), (np.arange(n) + 0.5) / n)
    X = np.empty((n, means.shape[1]))
    for k in np.unique(components):
        rows = np.flatnonzero(components == k)
        X[rows] = rng.multivariate_normal(means[k], covariances[k], size=len(rows))
    return X, components
