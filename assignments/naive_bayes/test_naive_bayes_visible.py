"""The notebook's worked examples, and a few more."""

import numpy as np
import pytest

from autograder.testing import assert_same

FOUR_EMAILS = [[1, 0, 0], [1, 1, 0], [0, 0, 0], [1, 0, 0]]
LIKELIHOODS = [[0.10, 0.72], [0.40, 0.02], [0.10, 0.08]]


@pytest.mark.question("misclassification_loss")
def test_misclassification_loss(student):
    """One wrong prediction in four gives 0.25."""
    assert_same(student.misclassification_loss(np.array([0, 1, 1, 0]), np.array([0, 1, 0, 0])), 0.25)


@pytest.mark.question("misclassification_loss")
def test_misclassification_loss_of_three_classes(student):
    """Taking class 2 for class 0 is one mistake like any other."""
    assert_same(student.misclassification_loss(np.array([0, 1, 2, 2]), np.array([0, 1, 2, 0])), 0.25)


@pytest.mark.question("squared_loss")
def test_squared_loss(student):
    """Gives the worked example's loss."""
    assert_same(student.squared_loss(np.array([1.0, 2.0, 6.0]), np.array([2.0, 2.0, 1.0])), 26 / 3)


@pytest.mark.question("absolute_loss")
def test_absolute_loss(student):
    """Gives the worked example's loss."""
    assert_same(student.absolute_loss(np.array([1.0, 2.0, 6.0]), np.array([2.0, 2.0, 1.0])), 2.0)


@pytest.mark.question("ml_estimate")
def test_ml_estimate(student):
    """Gives the worked example's three estimates."""
    assert_same(student.ml_estimate(np.array(FOUR_EMAILS)), [0.75, 0.25, 0.0], atol=1e-5)


@pytest.mark.question("ml_estimate")
def test_ml_estimate_divides_by_emails(student):
    """Two emails (1, 1) and (1, 0) give (1, 0.5): the estimates need not add up to 1."""
    assert_same(student.ml_estimate(np.array([[1, 1], [1, 0]])), [1.0, 0.5])


@pytest.mark.question("map_estimate")
def test_map_estimate(student):
    """Gives the worked example's estimates, and the ML estimates under a flat prior."""
    assert_same(student.map_estimate(np.array(FOUR_EMAILS), 2, 2), [4 / 6, 2 / 6, 1 / 6])
    assert_same(student.map_estimate(np.array(FOUR_EMAILS), 1, 1), [0.75, 0.25, 0.0], atol=1e-5)


@pytest.mark.question("map_estimate")
def test_map_estimate_with_an_uneven_prior(student):
    """Gives the worked example's estimates for a = 3 and b = 2."""
    assert_same(student.map_estimate(np.array(FOUR_EMAILS), 3, 2), [5 / 7, 3 / 7, 2 / 7])


@pytest.mark.question("bernoulli_log_likelihood")
def test_log_likelihood(student):
    """Gives the logarithms of the worked example's table, and leaves the arguments unchanged."""
    emails, shares = [[1, 0], [0, 1], [1, 1]], [[0.2, 0.5], [0.8, 0.1]]
    X, theta = np.array(emails), np.array(shares)
    assert_same(student.bernoulli_log_likelihood(X, theta), np.log(LIKELIHOODS))
    assert_same((X, theta), (emails, shares), what="the arguments after the call")


@pytest.mark.question("bernoulli_log_likelihood")
def test_log_likelihood_of_many_words(student):
    """With 1,100 words of probability 0.5 each, the log-likelihood is 1100 log 0.5."""
    result = student.bernoulli_log_likelihood(np.ones((2, 1100), dtype=int), np.full((2, 1100), 0.5))
    assert_same(result, np.full((2, 2), 1100 * np.log(0.5)), rtol=1e-4)


@pytest.mark.question("ml_decision")
def test_ml_decision(student):
    """Gives the worked example's decisions."""
    assert_same(student.ml_decision(np.log(LIKELIHOODS)), [1, 0, 0])


@pytest.mark.question("ml_decision")
def test_ml_decision_of_three_classes(student):
    """Of the log-likelihoods (-902, -901, -900), the last is the highest."""
    assert_same(student.ml_decision(np.array([[-902.0, -901.0, -900.0]])), [2])


@pytest.mark.question("map_decision")
def test_map_decision(student):
    """Gives the worked example's decisions, and leaves the log-likelihoods unchanged."""
    likelihoods = [*LIKELIHOODS, [0.10, 0.05]]
    log_likelihoods = np.log(likelihoods)
    assert_same(student.map_decision(log_likelihoods, np.array([0.25, 0.75])), [1, 0, 1, 1])
    assert_same(log_likelihoods, np.log(likelihoods), what="log_likelihoods after the call")


def fitted(student):
    model = student.BernoulliNaiveBayes()
    result = model.fit(np.array([[1, 0], [1, 1], [1, 0], [0, 1]]), np.array(["spam", "spam", "spam", "ham"]))
    assert result is model, "fit must return self"
    return model


@pytest.mark.question("BernoulliNaiveBayes")
def test_fit(student):
    """Learns the worked example's classes, priors and word probabilities."""
    model = fitted(student)
    assert_same(model.classes_, ["ham", "spam"], what="classes_")
    assert_same(model.priors_, [1 / 4, 3 / 4], what="priors_")
    assert_same(model.theta_, [[1 / 3, 2 / 3], [4 / 5, 2 / 5]], what="theta_")


@pytest.mark.question("BernoulliNaiveBayes")
def test_predictions(student):
    """Gives the worked example's log-posteriors, and predicts labels."""
    model = fitted(student)
    assert_same(model.predict_log_proba(np.array([[0, 1]])), np.log([[50 / 77, 27 / 77]]), what="the log-posteriors")
    assert_same(model.predict(np.array([[0, 1], [1, 0]])), ["ham", "spam"], what="the predictions")


@pytest.mark.question("BernoulliNaiveBayes")
def test_alpha(student):
    """With alpha = 2, a word in 1 of 1 emails has the probability 3/5, and one in 0 of 1 has 2/5."""
    model = student.BernoulliNaiveBayes(alpha=2)
    model.fit(np.eye(3, dtype=int), np.array([0, 1, 2]))
    assert_same(model.theta_, [[0.6, 0.4, 0.4], [0.4, 0.6, 0.4], [0.4, 0.4, 0.6]], what="theta_")
