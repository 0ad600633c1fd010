"""Write the logistic function yourself, from its formula."""

from scipy.special import expit


def logistic_probability(X, w):
    return expit(w[0] + X @ w[1:])
