"""Your columns sum to 1. Each point is shared among the components, so each row must sum to 1."""

import numpy as np


def e_step(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities) + np.log(weights)
    return np.exp(joint - np.logaddexp.reduce(joint, axis=0, keepdims=True))
