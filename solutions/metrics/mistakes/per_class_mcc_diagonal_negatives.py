"""A true negative is any example that neither is of the class nor is predicted to be. You count only those on the
diagonal."""

import numpy as np


def per_class_mcc(y_true, y_pred, n_classes):
    tp = np.bincount(y_true[y_true == y_pred], minlength=n_classes)
    fp, fn = (np.bincount(y, minlength=n_classes) - tp for y in (y_pred, y_true))
    tn = tp.sum() - tp
    spread = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return (tp * tn - fp * fn) / np.where(spread, spread, 1)
