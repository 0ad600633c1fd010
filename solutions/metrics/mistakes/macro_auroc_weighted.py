"""A macro average is a plain mean. You weight the classes by their sizes."""

import numpy as np


def macro_auroc(y_true, scores):
    areas = [auroc(np.int_(y_true == k), column) for k, column in enumerate(scores.T)]
    return np.average(areas, weights=np.bincount(y_true))
