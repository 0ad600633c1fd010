"""Your weights are effective counts. Divide them by the number of points, so that they sum to 1."""

import numpy as np


def m_step(X, responsibilities):
    columns = np.transpose(responsibilities)
    weights = columns.sum(axis=1)
    means = np.array([np.average(X, axis=0, weights=column) for column in columns])
    covariances = np.array([np.cov(X.T, aweights=column, ddof=0) for column in columns])
    return weights, means, covariances
