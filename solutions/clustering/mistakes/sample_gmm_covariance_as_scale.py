"""You scale the noise by the covariance itself. Scale it by a square root, such as the Cholesky factor."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    components = rng.choice(len(weights), size=n, p=weights)
    X = np.empty((n, means.shape[1]))
    for k in np.unique(components):
        rows = np.flatnonzero(components == k)
        X[rows] = means[k] + rng.standard_normal(X[rows].shape) @ covariances[k]
    return X, components
