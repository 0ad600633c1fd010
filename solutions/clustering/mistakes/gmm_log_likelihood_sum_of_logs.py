"""You add the components' logarithms. Their densities must be added first, inside the logarithm."""

import numpy as np


def gmm_log_likelihood(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities) + np.log(weights)
    return np.sum(joint)
