"""Your Cholesky factor L is transposed: use L @ z for one vector, or Z @ L.T for rows of noise."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    components = rng.choice(len(weights), size=n, p=weights)
    X = np.empty((n, means.shape[1]))
    for k in np.unique(components):
        rows = np.flatnonzero(components == k)
        X[rows] = means[k] + rng.standard_normal(X[rows].shape) @ np.linalg.cholesky(covariances[k])
    return X, components
