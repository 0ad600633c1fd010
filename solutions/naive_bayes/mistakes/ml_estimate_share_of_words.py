"""You divide by the total number of ones. Each word is a coin of its own: divide by the number of emails."""


def ml_estimate(X):
    return X.sum(axis=0) / X.sum()
