from functools import cache
from itertools import combinations

import numpy as np


def within_cluster_scatter(X, labels):
    clusters = [X[labels == label] for label in np.unique(labels)]
    return sum(len(points) * np.sum((points - points.mean(axis=0)) ** 2) for points in clusters)


def assign_clusters(X, centres):
    return np.argmin([np.linalg.norm(X - centre, axis=1) for centre in centres], axis=0)


def update_centres(X, labels, centres):
    moved = np.array(centres)
    for k in np.unique(labels).astype(int):
        moved[k] = X[labels == k].mean(axis=0)
    return moved


def kmeans(X, centres, max_iter):
    for _ in range(max_iter):
        labels = np.asarray(assign_clusters(X, centres))
        centres = np.asarray(update_centres(X, labels, centres))
    return centres, assign_clusters(X, centres)


def cluster_distance(A, B, method):
    distances = np.linalg.norm(np.asarray(A)[:, None] - B, axis=2)
    return {"single": np.min, "complete": np.max, "average": np.mean}[method](distances)


def agglomerate(X, method):
    clusters = dict(enumerate(X[:, None]))
    distance = cache(lambda pair: cluster_distance(*map(clusters.get, pair), method=method))
    merges = []
    for new in range(len(X), 2 * len(X) - 1):
        pair = min(combinations(clusters, 2), key=distance)
        clusters[new] = np.vstack([clusters.pop(old) for old in pair])
        merges.append([*pair, distance(pair), len(clusters[new])])
    return np.array(merges)


def cut_dendrogram(Z, n_clusters):
    n = len(Z) + 1
    labels = np.arange(n)
    for new, merge in enumerate(Z[: n - n_clusters], start=n):
        labels[np.isin(labels, merge[:2])] = new
    return labels


def sample_gmm(n, weights, means, covariances, rng):
    components = rng.choice(len(weights), size=n, p=weights)
    X = np.empty((n, means.shape[1]))
    for k in np.unique(components):
        rows = np.flatnonzero(components == k)
        X[rows] = rng.multivariate_normal(means[k], covariances[k], size=len(rows))
    return X, components


def gaussian_log_density(X, mean, covariance):
    centred = X - mean
    mahalanobis = np.sum(centred @ np.linalg.inv(covariance) * centred, axis=1)
    return -(len(mean) * np.log(2 * np.pi) + np.log(np.linalg.det(covariance)) + mahalanobis) / 2


def gmm_log_likelihood(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities) + np.log(weights)
    return np.sum(np.logaddexp.reduce(joint, axis=1))


def e_step(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities) + np.log(weights)
    return np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))


def m_step(X, responsibilities):
    columns = np.transpose(responsibilities)
    weights = columns.mean(axis=1)
    means = np.array([np.average(X, axis=0, weights=column) for column in columns])
    covariances = np.array([np.cov(X.T, aweights=column, ddof=0) for column in columns])
    return weights, means, covariances


def fit_gmm(X, weights, means, covariances, max_iter, tol):
    before = gmm_log_likelihood(X, weights, means, covariances)
    history = []
    for _ in range(max_iter):
        responsibilities = np.asarray(e_step(X, weights, means, covariances))
        weights, means, covariances = map(np.asarray, m_step(X, responsibilities))
        after = gmm_log_likelihood(X, weights, means, covariances)
        history.append(after)
        if after - before < tol:
            break
        before = after
    return weights, means, covariances, history
