"""Counts the right predictions in plain Python."""


def misclassification_loss(y_true, y_pred):
    return 1 - sum(int(y_true[n] == y_pred[n]) for n in range(len(y_true))) / len(y_true)
