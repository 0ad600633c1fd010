"""The clustering reference, held against scikit-learn, SciPy and the figures that its notebook quotes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from autograder.testing import assert_same_partition
from tests.course.references import load_reference

seeds = pytest.mark.parametrize("seed", range(4))


@pytest.fixture(scope="module")
def reference():
    return load_reference("clustering")


def mixture(rng):
    factors = rng.normal(size=(3, 2, 2))
    return rng.dirichlet([9, 9, 9]), rng.normal(size=(3, 2)), factors @ factors.transpose(0, 2, 1) + np.eye(2)


@seeds
def test_scatter_is_the_sum_over_pairs(reference, seed):
    rng = np.random.default_rng(seed)
    X, labels = rng.normal(size=(20, 3)), rng.choice([-1, 2, 9], 20)
    together = pdist(labels[:, None]) == 0
    assert_allclose(reference.within_cluster_scatter(X, labels), pdist(X, "sqeuclidean")[together].sum())


@seeds
@pytest.mark.parametrize("max_iter", [1, 3, 50])
def test_kmeans_matches_scikit_learn(reference, seed, max_iter):
    X = np.random.default_rng(seed).normal(size=(60, 3))
    theirs = KMeans(4, init=X[:4], n_init=1, max_iter=max_iter, tol=0).fit(X)
    centres, labels = reference.kmeans(X, X[:4], max_iter)
    assert_allclose(centres, theirs.cluster_centers_)
    assert_array_equal(labels, theirs.labels_)


@seeds
@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_trees_and_cuts_match_scipy(reference, seed, method):
    X = np.random.default_rng(seed).normal(size=(15, 3))
    Z = reference.agglomerate(X, method)
    assert_allclose(Z, hierarchy.linkage(X, method))
    for n_clusters in range(1, len(X) + 1):
        assert_same_partition(reference.cut_dendrogram(Z, n_clusters), hierarchy.fcluster(Z, n_clusters, "maxclust"))


@seeds
def test_samples_follow_the_mixture(reference, seed):
    rng = np.random.default_rng(seed)
    weights, means, covariances = mixture(rng)
    X, components = reference.sample_gmm(5000, weights, means, covariances, rng)
    assert stats.chisquare(np.bincount(components), 5000 * weights).pvalue > 1e-4
    for k, direction in enumerate(rng.normal(size=(3, 2))):
        projected = stats.norm(direction @ means[k], np.sqrt(direction @ covariances[k] @ direction))
        assert stats.kstest(X[components == k] @ direction, projected.cdf).pvalue > 1e-4


@pytest.mark.parametrize("dimensions", [1, 2, 5])
def test_log_density_matches_scipy(reference, dimensions):
    X = np.random.default_rng(0).normal(size=(20, dimensions))
    mean, covariance = X[0], X.T @ X / 1000
    expected = stats.multivariate_normal(mean, covariance).logpdf(10 * X)
    assert_allclose(reference.gaussian_log_density(10 * X, mean, covariance), expected)


@seeds
@pytest.mark.parametrize("rounds", [1, 6])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_matches_scikit_learn(reference, seed, rounds):
    rng = np.random.default_rng(seed)
    X, (weights, means, covariances) = rng.normal(size=(80, 2)), mixture(rng)
    start = {"weights_init": weights, "means_init": means, "precisions_init": np.linalg.inv(covariances)}
    theirs = GaussianMixture(3, max_iter=rounds, tol=0, reg_covar=0, init_params="random", **start).fit(X)
    *fitted, history = reference.fit_gmm(X, weights, means, covariances, rounds, 1e-9)
    for ours, expected in zip(fitted, (theirs.weights_, theirs.means_, theirs.covariances_), strict=True):
        assert_allclose(ours, expected)
    assert len(history) == rounds
    assert_allclose(history[-1], theirs.score_samples(X).sum())
    assert_allclose(reference.e_step(100 * X, *fitted), theirs.predict_proba(100 * X), atol=1e-7)


@pytest.fixture(scope="module")
def kmeans_runs(reference):
    """The notebook's 20 runs, as (inertia, labels)."""
    X, rng = reference.penguins, np.random.default_rng(0)
    runs = [reference.kmeans(X, rng.choice(X, 3, replace=False), 50) for _ in range(20)]
    return [(np.sum((X - centres[labels]) ** 2), labels) for centres, labels in runs]


def ari(reference, labels):
    return round(adjusted_rand_score(reference.species, labels), 3)


def test_penguin_kmeans_figures(reference, kmeans_runs):
    inertia, labels = min(kmeans_runs, key=lambda run: run[0])
    assert (round(inertia, 3), ari(reference, labels)) == (379.393, 0.793)


def test_penguin_mixture_figures(reference, kmeans_runs):
    X = reference.penguins
    fits = [reference.fit_gmm(X, *reference.m_step(X, np.eye(3)[labels]), 200, 1e-4) for _, labels in kmeans_runs[:10]]
    *best, history = max(fits, key=lambda fit: fit[3][-1])
    assert (round(history[-1], 3), ari(reference, reference.e_step(X, *best).argmax(axis=1))) == (-1148.437, 0.960)


@pytest.mark.parametrize(("method", "expected"), [("single", 0.657), ("complete", 0.895), ("average", 0.637)])
def test_penguin_linkage_figures(reference, method, expected):
    assert ari(reference, reference.cut_dendrogram(reference.agglomerate(reference.penguins, method), 3)) == expected
