"""Your history lacks the round that ends the run. Record each round before you test its gain."""

import numpy as np


def fit_gmm(X, weights, means, covariances, max_iter, tol):
    before = gmm_log_likelihood(X, weights, means, covariances)
    history = []
    for _ in range(max_iter):
        responsibilities = np.asarray(e_step(X, weights, means, covariances))
        weights, means, covariances = map(np.asarray, m_step(X, responsibilities))
        after = gmm_log_likelihood(X, weights, means, covariances)
        if after - before < tol:
            break
        history.append(after)
        before = after
    return weights, means, covariances, history
