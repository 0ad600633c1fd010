"""Your matrix is transposed: rows are the true classes, and columns the predicted ones."""

import numpy as np


def confusion_matrix(y_true, y_pred, n_classes):
    matrix = np.zeros((n_classes, n_classes), dtype=int)
    for true, predicted in zip(y_true, y_pred, strict=True):
        matrix[predicted, true] += 1
    return matrix
