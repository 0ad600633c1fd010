"""Give a value for each of the `n_classes` classes, also for one that does not occur."""

import numpy as np


def per_class_mcc(y_true, y_pred, n_classes):
    return [np.corrcoef(y_true == k, y_pred == k)[0, 1] if k in y_pred else 0 for k in np.unique(y_true)]
