"""Whitens with the Cholesky factor, in single precision, and returns a list."""

import math

import numpy as np


def gaussian_log_density(X, mean, covariance):
    factor = np.linalg.cholesky(covariance.astype(np.float32))
    z = np.linalg.solve(factor, (X - mean).astype(np.float32).T)
    return list(-(z**2 + math.log(2 * math.pi)).sum(axis=0) / 2 - np.log(np.diag(factor)).sum())
