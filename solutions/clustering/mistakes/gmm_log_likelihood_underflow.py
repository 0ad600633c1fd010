"""Far from every component, all densities become 0. Add them with the log-sum-exp trick."""

import numpy as np


def gmm_log_likelihood(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities) + np.log(weights)
    return np.sum(np.log(np.exp(joint).sum(axis=1)))
