"""Your curve lacks its first point, (0, 0), where nothing is called positive yet."""

import numpy as np


def roc_curve(y_true, scores):
    called = scores[:, None] >= np.unique(scores)[::-1]
    return called[y_true == 0].mean(axis=0), called[y_true == 1].mean(axis=0)
