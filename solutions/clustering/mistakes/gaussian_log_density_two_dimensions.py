"""Your constant fits two dimensions only. It grows with the number of features D."""

import numpy as np


def gaussian_log_density(X, mean, covariance):
    centred = X - mean
    mahalanobis = np.sum(centred @ np.linalg.inv(covariance) * centred, axis=1)
    return -(2 * np.log(2 * np.pi) + np.log(np.linalg.det(covariance)) + mahalanobis) / 2
