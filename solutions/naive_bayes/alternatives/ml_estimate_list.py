"""Counts in plain Python and returns a list."""


def ml_estimate(X):
    return [column.count(1) / len(column) for column in X.T.tolist()]
