"""Sums in plain Python."""


def r2(y_true, y_pred):
    mean = sum(y_true) / len(y_true)
    error = sum((true - predicted) ** 2 for true, predicted in zip(y_true, y_pred, strict=True))
    return 1 - error / sum((true - mean) ** 2 for true in y_true)
