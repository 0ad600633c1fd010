"""You count only the classes 0 and 1. Use the formula for any number of classes."""

import numpy as np


def mcc(y_true, y_pred):
    tn, fp, fn, tp = (np.sum((y_true == i) & (y_pred == j)) for i in (0, 1) for j in (0, 1))
    spread = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return (tp * tn - fp * fn) / spread if spread else 0.0
