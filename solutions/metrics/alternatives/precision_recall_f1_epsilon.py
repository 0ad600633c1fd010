"""One array of three rows, with a tiny number that keeps denominators from 0."""

import numpy as np


def precision_recall_f1(y_true, y_pred, n_classes):
    values = np.zeros((3, n_classes))
    for k in range(n_classes):
        hits = np.sum((y_true == k) & (y_pred == k))
        precision, recall = hits / (np.sum(y_pred == k) + 1e-9), hits / (np.sum(y_true == k) + 1e-9)
        values[:, k] = precision, recall, 2 * precision * recall / (precision + recall + 1e-9)
    return values
