"""You add pseudo-counts. The maximum-likelihood estimate uses the observed counts alone."""


def ml_estimate(X):
    return (X.sum(axis=0) + 1) / (len(X) + 2)
