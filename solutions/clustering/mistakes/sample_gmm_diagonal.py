"""You draw each feature on its own, which loses the correlations. Use the whole covariance matrix."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    components = rng.choice(len(weights), size=n, p=weights)
    X = np.empty((n, means.shape[1]))
    for k in np.unique(components):
        rows = np.flatnonzero(components == k)
        X[rows] = rng.normal(means[k], np.sqrt(np.diag(covariances[k])), size=X[rows].shape)
    return X, components
