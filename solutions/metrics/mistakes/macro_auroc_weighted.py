"""A macro average is a plain mean. You weight the classes by their sizes."""

import numpy as np


def macro_auroc(y_true, scores):
    margins = [column[y_true == k, None] - column[y_true != k] for k, column in enumerate(scores.T)]
    return np.average([np.mean(np.sign(each) + 1) / 2 for each in margins], weights=np.bincount(y_true))
