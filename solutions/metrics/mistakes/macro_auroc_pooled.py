"""Compute one AUROC for each column, and then their mean. You pool all columns into one ranking."""

import numpy as np


def macro_auroc(y_true, scores):
    is_member = np.eye(scores.shape[1], dtype=bool)[y_true]
    return np.mean(np.sign(scores[is_member][:, None] - scores[~is_member]) + 1) / 2
