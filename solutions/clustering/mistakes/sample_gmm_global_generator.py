"""Some of your random numbers do not come from rng, so the same seed does not repeat the sample."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    components = rng.choice(len(weights), size=n, p=weights)
    X = np.empty((n, means.shape[1]))
    for k in np.unique(components):
        rows = np.flatnonzero(components == k)
        X[rows] = np.random.multivariate_normal(means[k], covariances[k], size=len(rows))
    return X, components
