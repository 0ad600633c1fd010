"""Your components reuse the same normal numbers, so their points are not independent. Draw new ones for each point."""

import numpy as np


def sample_gmm(n, weights, means, covariances, rng):
    counts, z = rng.multinomial(n, weights), rng.standard_normal((n, means.shape[1]))
    blocks = [means[k] + z[:count] @ np.linalg.cholesky(covariances[k]).T for k, count in enumerate(counts)]
    return np.vstack(blocks), np.repeat(np.arange(len(weights)), counts)
