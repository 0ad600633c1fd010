"""You return the posterior's mean. The MAP estimate is its mode, with pseudo-counts a - 1 and b - 1."""


def map_estimate(X, a, b):
    return (X.sum(axis=0) + a) / (len(X) + a + b)
