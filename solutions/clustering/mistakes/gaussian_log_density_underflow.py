"""You compute the density and then its logarithm, so far from the mean you get log 0. Use the formula for the logarithm
directly.
"""

import numpy as np


def gaussian_log_density(X, mean, covariance):
    centred = X - mean
    mahalanobis = np.sum(centred @ np.linalg.inv(covariance) * centred, axis=1)
    return np.log(np.exp(-mahalanobis / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariance)))
