"""A dot product in single precision."""

import numpy as np


def squared_loss(y_true, y_pred):
    errors = (y_pred - y_true).astype(np.float32)
    return errors @ errors / len(errors)
