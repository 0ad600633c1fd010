"""Your matrix has only the classes that occur. Take its size from `n_classes`."""

import numpy as np


def confusion_matrix(y_true, y_pred, n_classes):
    classes = np.union1d(y_true, y_pred)
    return np.array([[np.sum((y_true == i) & (y_pred == j)) for j in classes] for i in classes])
