"""You square after averaging, so errors of opposite sign cancel. Square each error first."""

import numpy as np


def squared_loss(y_true, y_pred):
    return np.mean(y_true - y_pred) ** 2
