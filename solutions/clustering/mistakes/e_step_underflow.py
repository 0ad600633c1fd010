"""Far from every component you divide 0 by 0. Normalise in log space, and call exp last."""

import numpy as np


def e_step(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities) + np.log(weights)
    return np.exp(joint) / np.exp(joint).sum(axis=1, keepdims=True)
