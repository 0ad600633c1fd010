"""You count the wrong predictions. Divide by the number of examples."""

import numpy as np


def misclassification_loss(y_true, y_pred):
    return np.sum(y_true != y_pred)
