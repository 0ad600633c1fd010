"""Your quadratic form uses the covariance itself. It needs the inverse."""

import numpy as np


def gaussian_log_density(X, mean, covariance):
    centred = X - mean
    mahalanobis = np.sum(centred @ covariance * centred, axis=1)
    return -(len(mean) * np.log(2 * np.pi) + np.log(np.linalg.det(covariance)) + mahalanobis) / 2
