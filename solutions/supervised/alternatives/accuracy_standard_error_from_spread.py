"""Takes the standard deviation of the zeros and ones that say which predictions are right."""

from statistics import pstdev


def accuracy_standard_error(y_true, y_pred):
    return pstdev(int(a == b) for a, b in zip(y_true, y_pred, strict=True)) / len(y_true) ** 0.5
