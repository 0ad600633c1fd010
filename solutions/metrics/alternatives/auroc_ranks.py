"""The Mann-Whitney statistic, from mean ranks."""

import numpy as np


def auroc(y_true, scores):
    _, position, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - (counts - 1) / 2)[position]
    positives = y_true.sum()
    return (ranks[y_true == 1].sum() - positives * (positives + 1) / 2) / (positives * (len(y_true) - positives))
