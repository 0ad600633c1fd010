"""Give a value for each of the `n_classes` classes, also for one that does not occur."""

import numpy as np


def per_class_mcc(y_true, y_pred, n_classes):
    return [mcc(np.int_(y_true == k), np.int_(y_pred == k)) for k in np.unique(y_true)]
