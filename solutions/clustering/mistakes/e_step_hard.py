"""You give each point wholly to one component, as k-means does. Return the probabilities."""

import numpy as np


def e_step(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities) + np.log(weights)
    return np.eye(len(weights))[joint.argmax(axis=1)]
