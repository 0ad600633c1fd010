"""Your curve never reaches (1, 1). An example whose score equals the threshold is called positive."""

import numpy as np


def roc_curve(y_true, scores):
    called = scores[:, None] > np.unique(scores)[::-1]
    return np.append(0, called[y_true == 0].mean(axis=0)), np.append(0, called[y_true == 1].mean(axis=0))
