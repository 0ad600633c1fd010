"""A true negative is any example that neither is of the class nor is predicted to be. You count only those on the
diagonal."""

import numpy as np


def per_class_mcc(y_true, y_pred, n_classes):
    matrix = np.asarray(confusion_matrix(y_true, y_pred, n_classes))
    tp = matrix.diagonal()
    fp, fn, tn = matrix.sum(axis=0) - tp, matrix.sum(axis=1) - tp, tp.sum() - tp
    spread = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return (tp * tn - fp * fn) / np.where(spread, spread, 1)
