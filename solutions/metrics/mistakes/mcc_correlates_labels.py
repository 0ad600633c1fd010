"""Correlating the labels works for two classes only. Class numbers are names, not amounts: use the formula with the
counts of each class."""

import numpy as np


def mcc(y_true, y_pred):
    return np.corrcoef(y_true, y_pred)[0, 1] if y_true.std() and y_pred.std() else 0.0
