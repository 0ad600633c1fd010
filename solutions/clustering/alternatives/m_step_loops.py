"""Adds up outer products point by point, and returns lists."""

import numpy as np


def m_step(X, responsibilities):
    weights, means, covariances = [], [], []
    for shares in responsibilities.T:
        total = sum(shares)
        mean = sum(shares[n] * x for n, x in enumerate(X)) / total
        scatter = sum(shares[n] * np.outer(x - mean, x - mean) for n, x in enumerate(X))
        weights.append(total / len(X))
        means.append(mean.tolist())
        covariances.append((scatter / total).tolist())
    return [weights, means, covariances]
