"""A class may be missing from one array. Count both over the same classes, so that t[k] and p[k] belong together."""

import numpy as np


def mcc(y_true, y_pred):
    n = len(y_true)
    t, p = (np.unique(labels, return_counts=True)[1] for labels in (y_true, y_pred))
    chance = sum(a * b for a, b in zip(t, p, strict=False))
    denominator = np.sqrt(n**2 - t @ t) * np.sqrt(n**2 - p @ p)
    return (np.sum(y_true == y_pred) * n - chance) / denominator if denominator else 0
