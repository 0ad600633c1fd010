"""You give each point wholly to its most probable component. Every point counts towards every component, by its
responsibility.
"""

import numpy as np


def m_step(X, responsibilities):
    columns = (responsibilities == responsibilities.max(axis=1, keepdims=True)).T + 1e-12
    weights = columns.mean(axis=1)
    means = np.array([np.average(X, axis=0, weights=column) for column in columns])
    covariances = np.array([np.cov(X.T, aweights=column, ddof=0) for column in columns])
    return weights, means, covariances
