"""You measure each gain against the start. Measure it against the round just before."""


def fit_gmm(X, weights, means, covariances, max_iter, tol):
    before = gmm_log_likelihood(X, weights, means, covariances)
    history = []
    for _ in range(max_iter):
        responsibilities = e_step(X, weights, means, covariances)
        weights, means, covariances = m_step(X, responsibilities)
        after = gmm_log_likelihood(X, weights, means, covariances)
        history.append(after)
        if after - before < tol:
            break
    return weights, means, covariances, history
