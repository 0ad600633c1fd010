"""Plain Python loops that return nested lists."""

import math


def bernoulli_log_likelihood(X, theta):
    def log_likelihood(email, shares):
        return sum(math.log(share if email[d] else 1 - share) for d, share in enumerate(shares))

    return [[log_likelihood(email, shares) for shares in theta.tolist()] for email in X.tolist()]
