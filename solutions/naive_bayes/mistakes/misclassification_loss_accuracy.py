"""You return the share of right predictions. The loss is the share of wrong ones."""

import numpy as np


def misclassification_loss(y_true, y_pred):
    return np.mean(y_true == y_pred)
