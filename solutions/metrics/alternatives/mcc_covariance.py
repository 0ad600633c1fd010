"""The correlation of the one-hot encoded labels."""

import numpy as np


def mcc(y_true, y_pred):
    one_hot = np.eye(max(y_true.max(), y_pred.max()) + 1)
    true, predicted = (one_hot[y] - one_hot[y].mean(axis=0) for y in (y_true, y_pred))
    spread = np.linalg.norm(true) * np.linalg.norm(predicted)
    return float(np.sum(true * predicted) / spread) if spread else 0
