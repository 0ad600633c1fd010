"""Precision and recall have changed places. Precision divides by how often a class was predicted, and recall by how
often it truly occurs."""

import numpy as np


def precision_recall_f1(y_true, y_pred, n_classes):
    hits = np.bincount(y_true[y_true == y_pred], minlength=n_classes)
    true, predicted = np.bincount(y_true, minlength=n_classes), np.bincount(y_pred, minlength=n_classes)
    return hits / np.maximum(true, 1), hits / np.maximum(predicted, 1), 2 * hits / np.maximum(true + predicted, 1)
