"""Builds everything from uniform numbers, and returns lists."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    components = np.searchsorted(np.cumsum(weights), rng.random(n))
    u, v = rng.random((2, n, means.shape[1]))
    noise = np.sqrt(-2 * np.log1p(-u)) * np.cos(2 * np.pi * v)
    X = means[components] + np.einsum("nij,nj->ni", np.linalg.cholesky(covariances)[components], noise)
    return [X.tolist(), components.tolist()]
