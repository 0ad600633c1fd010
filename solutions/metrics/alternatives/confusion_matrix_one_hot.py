"""A product of one-hot matrices, in single precision."""

import numpy as np


def confusion_matrix(y_true, y_pred, n_classes):
    one_hot = np.eye(n_classes, dtype=np.float32)
    return one_hot[y_true].T @ one_hot[y_pred]
