"""The naive_bayes reference, held against scikit-learn, SciPy and the figures that its notebook quotes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB

from tests.course.references import load_reference

seeds = pytest.mark.parametrize("seed", range(5))


@pytest.fixture(scope="module")
def reference():
    return load_reference("naive_bayes")


@seeds
def test_losses_match_scikit_learn(reference, seed):
    rng = np.random.default_rng(seed)
    labels, values = rng.integers(-2, 3, size=(2, 30)), rng.normal(size=(2, 30))
    assert_allclose(reference.misclassification_loss(*labels), metrics.zero_one_loss(*labels))
    assert_allclose(reference.squared_loss(*values), metrics.mean_squared_error(*values))
    assert_allclose(reference.absolute_loss(*values), metrics.mean_absolute_error(*values))


@seeds
def test_estimates_are_the_peaks_of_likelihood_and_posterior(reference, seed):
    rng = np.random.default_rng(seed)
    X, (a, b) = rng.integers(2, size=(6, 8)), rng.uniform(1, 5, size=2)
    grid = np.linspace(0, 1, 2001)[:, None]
    likelihood = stats.binom.pmf(X.sum(axis=0), len(X), grid)
    posterior = likelihood * stats.beta.pdf(grid, a, b)
    assert_allclose(reference.ml_estimate(X), grid[likelihood.argmax(axis=0), 0], atol=5e-4)
    assert_allclose(reference.map_estimate(X, a, b), grid[posterior.argmax(axis=0), 0], atol=5e-4)


@seeds
def test_likelihoods_and_decisions_match_plain_products(reference, seed):
    rng = np.random.default_rng(seed)
    X, theta, priors = rng.integers(2, size=(40, 6)), rng.uniform(0.1, 0.9, size=(3, 6)), rng.dirichlet([2, 2, 2])
    likelihoods = stats.bernoulli.pmf(X[:, None], theta).prod(axis=2)
    logs = reference.bernoulli_log_likelihood(X, theta)
    assert_allclose(np.exp(logs), likelihoods)
    assert_array_equal(reference.ml_decision(logs), likelihoods.argmax(axis=1))
    assert_array_equal(reference.map_decision(logs, priors), (likelihoods * priors).argmax(axis=1))


@pytest.mark.parametrize("alpha", [0.1, 1, 4])
@pytest.mark.parametrize("labels", [[0, 1], [7, -2, 3], ["b", "c", "a"]])
@pytest.mark.parametrize("n_words", [5, 2000])
def test_classifier_matches_scikit_learn(reference, alpha, labels, n_words):
    rng = np.random.default_rng(0)
    (X, queries), y = rng.integers(2, size=(2, 41, n_words)), rng.choice(labels, 41)
    ours, theirs = reference.BernoulliNaiveBayes(alpha).fit(X, y), BernoulliNB(alpha=alpha).fit(X, y)
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_allclose(np.log(ours.priors_), theirs.class_log_prior_)
    assert_allclose(np.log(ours.theta_), theirs.feature_log_prob_)
    assert_allclose(ours.predict_log_proba(queries), theirs.predict_log_proba(queries), atol=1e-9)
    assert_array_equal(ours.predict(queries), theirs.predict(queries))


def test_spam_figures(reference):
    X, y = reference.X_test, reference.y_test
    model = reference.BernoulliNaiveBayes().fit(reference.X_train, reference.y_train)
    by_map, by_ml = model.predict(X), reference.ml_decision(reference.bernoulli_log_likelihood(X, model.theta_))
    assert metrics.confusion_matrix(y, by_map).tolist() == [[511, 47], [67, 295]]
    assert metrics.confusion_matrix(y, by_ml).tolist() == [[507, 51], [60, 302]]
    assert round(1 - reference.misclassification_loss(y, by_map), 4) == 0.8761
    assert round(1 - reference.misclassification_loss(y, by_ml), 4) == 0.8793
    assert LogisticRegression().fit(reference.X_train, reference.y_train).score(X, y) == pytest.approx(0.932, abs=0.002)
