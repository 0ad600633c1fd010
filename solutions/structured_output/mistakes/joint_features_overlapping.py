"""Rows of different classes must have the inner product 0, but your classes share columns. Each needs D of its own."""

import numpy as np


def joint_features(features, y, n_classes):
    rows = np.zeros((len(y), n_classes * features.shape[1]))
    for n, label in enumerate(y):
        rows[n, label : label + features.shape[1]] = features[n]
    return rows
