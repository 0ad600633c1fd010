"""You leave out the weights. Add each component's log-weight to its log-density."""

import numpy as np


def gmm_log_likelihood(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities)
    return np.sum(np.logaddexp.reduce(joint, axis=1))
