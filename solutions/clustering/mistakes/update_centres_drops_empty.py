"""You drop the centres that have no points. Return all of them, each in its own row."""

import numpy as np


def update_centres(X, labels, centres):
    return np.array([X[labels == k].mean(axis=0) for k in np.unique(labels)])
