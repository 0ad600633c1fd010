"""You weight both factors of the outer product, so each responsibility enters squared. It must enter once."""

import numpy as np


def m_step(X, responsibilities):
    columns = np.transpose(responsibilities)
    weights = columns.mean(axis=1)
    means = np.array([np.average(X, axis=0, weights=column) for column in columns])
    scaled = columns[:, :, None] * (X - means[:, None])
    covariances = scaled.transpose(0, 2, 1) @ scaled / columns.sum(axis=1)[:, None, None]
    return weights, means, covariances
