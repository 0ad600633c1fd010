"""You leave out the weights, which are the priors in Bayes' rule."""

import numpy as np


def e_step(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities)
    return np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
