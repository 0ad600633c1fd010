"""Your covariances have a correction for bias, as np.cov's do by default. Divide by the component's total
responsibility.
"""

import numpy as np


def m_step(X, responsibilities):
    columns = np.transpose(responsibilities)
    weights = columns.mean(axis=1)
    means = np.array([np.average(X, axis=0, weights=column) for column in columns])
    covariances = np.array([np.cov(X.T, aweights=column) for column in columns])
    return weights, means, covariances
