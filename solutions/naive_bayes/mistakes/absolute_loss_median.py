"""You take the median of the absolute errors. The loss is their mean."""

import numpy as np


def absolute_loss(y_true, y_pred):
    return np.median(np.abs(y_true - y_pred))
