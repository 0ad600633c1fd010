"""You add a small constant to the diagonals. That is common in practice, but this contract asks for none."""

import numpy as np


def m_step(X, responsibilities):
    columns = np.transpose(responsibilities)
    weights = columns.mean(axis=1)
    means = np.array([np.average(X, axis=0, weights=column) for column in columns])
    covariances = np.array([np.cov(X.T, aweights=column, ddof=0) + 1e-6 * np.eye(X.shape[1]) for column in columns])
    return weights, means, covariances
