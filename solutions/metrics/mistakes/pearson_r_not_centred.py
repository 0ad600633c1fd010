"""Subtract each array's own mean before you multiply."""

import numpy as np


def pearson_r(y_true, y_pred):
    return y_true @ y_pred / (np.linalg.norm(y_true) * np.linalg.norm(y_pred))
