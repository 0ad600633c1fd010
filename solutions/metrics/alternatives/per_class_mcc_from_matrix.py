"""Reads the four counts of all classes off the confusion matrix, and adds a tiny number to the denominator."""

import numpy as np


def per_class_mcc(y_true, y_pred, n_classes):
    matrix = np.asarray(confusion_matrix(y_true, y_pred, n_classes))
    tp = matrix.diagonal()
    fp, fn = matrix.sum(axis=0) - tp, matrix.sum(axis=1) - tp
    tn = len(y_true) - tp - fp - fn
    return (tp * tn - fp * fn) / (np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) + 1e-12)
