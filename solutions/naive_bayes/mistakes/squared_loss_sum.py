"""You add up the squared errors. Divide by the number of examples."""

import numpy as np


def squared_loss(y_true, y_pred):
    return np.sum((y_true - y_pred) ** 2)
