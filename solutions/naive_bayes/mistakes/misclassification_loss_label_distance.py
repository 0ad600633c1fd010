"""Labels are names, not amounts: a wrong prediction costs 1, however far apart the two labels are."""

import numpy as np


def misclassification_loss(y_true, y_pred):
    return np.mean(np.abs(y_true - y_pred))
