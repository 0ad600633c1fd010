"""One point at a time, with its own log-sum-exp."""

import math


def gmm_log_likelihood(X, weights, means, covariances):
    total = 0.0
    for x in X:
        logs = [gaussian_log_density(x[None], means[k], covariances[k])[0] for k in range(len(weights))]
        total += max(logs) + math.log(sum(weights[k] * math.exp(log - max(logs)) for k, log in enumerate(logs)))
    return total
