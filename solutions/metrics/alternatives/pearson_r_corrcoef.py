"""NumPy's own correlation, in single precision."""

import numpy as np


def pearson_r(y_true, y_pred):
    return float(np.corrcoef(y_true, y_pred, dtype=np.float32)[0, 1])
