"""Compute one AUROC for each column, and then their mean. You pool all columns into one ranking."""

import numpy as np


def macro_auroc(y_true, scores):
    return auroc(np.eye(scores.shape[1], dtype=int)[y_true].ravel(), scores.ravel())
