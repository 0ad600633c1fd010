"""Overwrites its argument, which the contract allows."""


def absolute_loss(y_true, y_pred):
    y_pred -= y_true
    return sum(map(abs, y_pred)) / len(y_pred)
