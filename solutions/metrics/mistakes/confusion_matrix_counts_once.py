"""No count is above 1. With index arrays, `matrix[rows, columns] += 1` adds only once to a cell that is named several
times. Use a loop or `np.add.at`."""

import numpy as np


def confusion_matrix(y_true, y_pred, n_classes):
    matrix = np.zeros((n_classes, n_classes), dtype=int)
    matrix[y_true, y_pred] += 1
    return matrix
