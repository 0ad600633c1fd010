"""You take a square root, which gives the RMSE. This loss is the mean of the squared errors itself."""

import numpy as np


def squared_loss(y_true, y_pred):
    return np.sqrt(np.mean((y_true - y_pred) ** 2))
