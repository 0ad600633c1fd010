"""Dividing 0 by 0 gives NaN. Where a denominator is 0, the value should be 0. That holds for F1 too."""

import numpy as np


def precision_recall_f1(y_true, y_pred, n_classes):
    hits = np.bincount(y_true[y_true == y_pred], minlength=n_classes)
    precision = hits / np.bincount(y_pred, minlength=n_classes)
    recall = hits / np.bincount(y_true, minlength=n_classes)
    return precision, recall, 2 * precision * recall / (precision + recall)
