"""You change X: `X -= mean` overwrites it, while `X - mean` makes a new array."""

import numpy as np


def gaussian_log_density(X, mean, covariance):
    X -= mean
    mahalanobis = np.sum(X @ np.linalg.inv(covariance) * X, axis=1)
    return -(len(mean) * np.log(2 * np.pi) + np.log(np.linalg.det(covariance)) + mahalanobis) / 2
