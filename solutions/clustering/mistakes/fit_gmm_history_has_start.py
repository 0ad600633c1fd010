"""Your history begins with the log-likelihood of the start. It holds only the values after each round."""

import numpy as np


def fit_gmm(X, weights, means, covariances, max_iter, tol):
    before = gmm_log_likelihood(X, weights, means, covariances)
    history = [before]
    for _ in range(max_iter):
        responsibilities = np.asarray(e_step(X, weights, means, covariances))
        weights, means, covariances = map(np.asarray, m_step(X, responsibilities))
        after = gmm_log_likelihood(X, weights, means, covariances)
        history.append(after)
        if after - before < tol:
            break
        before = after
    return weights, means, covariances, history
