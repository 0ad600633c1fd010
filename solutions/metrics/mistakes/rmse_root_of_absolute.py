"""Square the errors before you take their mean. You take their absolute values."""

import numpy as np


def rmse(y_true, y_pred):
    return np.sqrt(np.mean(np.abs(y_true - y_pred)))
