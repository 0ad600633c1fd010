"""Draws the counts first, then each component in one block, in single precision."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    counts = rng.multinomial(n, weights)
    blocks = [rng.multivariate_normal(means[k], covariances[k], size=count) for k, count in enumerate(counts)]
    return np.vstack(blocks).astype(np.float32), np.repeat(np.arange(len(weights)), counts)
