"""Errors of opposite sign cancel in your mean. Take the absolute value of each error first."""

import numpy as np


def absolute_loss(y_true, y_pred):
    return abs(np.mean(y_true - y_pred))
