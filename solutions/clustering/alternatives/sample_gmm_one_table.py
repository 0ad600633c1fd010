"""Transforms one table of draws for every component, and then keeps each row for one component only."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    z, components = rng.standard_normal((n, means.shape[1])), rng.choice(len(weights), n, p=weights)
    variances, axes = np.linalg.eigh(covariances)
    candidates = means[:, None] + (z * np.sqrt(variances)[:, None]) @ axes.transpose(0, 2, 1)
    return candidates[components, np.arange(n)], components
