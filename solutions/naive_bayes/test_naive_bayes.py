"""Hidden tests. Inputs come from fixed seeds, and the student's code gets copies of them."""

from copy import deepcopy

import numpy as np
import pytest

from autograder.testing import as_array, assert_same

TOLERANCE = {"rtol": 1e-4, "atol": 1e-5}  # room for float32


def call(function, *arguments):
    return function(*deepcopy(arguments))


def assert_keeps_arguments(function, *calls):
    """A wrong value is charged by other checks. Of wrong answers, only one that is constant fails here too."""
    results = set()
    for arguments in calls:
        copies = deepcopy(arguments)
        results.add(repr(function(*copies)))
        assert_same(copies, arguments, rtol=0, atol=0, what="the arguments after the call")
    assert len(results) > 1, "the result does not depend on the arguments"


def assert_agrees(actual, expected, *arguments, **tolerance):
    assert_same(call(actual, *arguments), call(expected, *arguments), **(TOLERANCE | tolerance))


def assert_best(decisions, scores, classes=None):
    """Each row's decision is a class with the highest score; any one of them where several tie."""
    classes = range(scores.shape[1]) if classes is None else classes
    for row, decision in enumerate(as_array(decisions, (len(scores),)).tolist()):
        best = [classes[k] for k in np.flatnonzero(scores[row] > scores[row].max() - 1e-4)]
        assert decision in best, f"row {row}: decided on {decision!r}, but the best are {best}"


def emails(n, n_words, seed):
    """The first word is in no email, and the second in all."""
    rng = np.random.default_rng(seed)
    shares = np.r_[0, 1, rng.uniform(0.1, 0.9, n_words - 2)]
    return (rng.random((n, n_words)) < shares).astype(int)


def labelled_emails(labels, sizes, seed):
    """Shuffled classes, each with word shares of its own, and unlabelled emails to classify."""
    rng = np.random.default_rng(seed)
    X = np.vstack([emails(size, 7, seed + k + 1) for k, size in enumerate(sizes)])
    order = rng.permutation(len(X))
    return X[order], np.repeat(labels, sizes)[order], rng.integers(2, size=(40, 7))


@pytest.mark.question("misclassification_loss")
class TestMisclassificationLoss:
    @pytest.mark.parametrize("n", [1, 23], ids=["one-example", "many-examples"])
    def test_two_classes(self, student, reference, n):
        """With two classes, the loss is the share of wrong predictions."""
        y_true, y_pred = np.random.default_rng(1).integers(2, size=(2, n))
        for guess in (y_pred, y_true, 1 - y_true):
            assert_agrees(student.misclassification_loss, reference.misclassification_loss, y_true, guess)

    def test_any_labels(self, student, reference):
        """Every wrong prediction costs the same, whichever integers name the classes."""
        y_true, y_pred = np.random.default_rng(2).choice([-1, 0, 1, 6], size=(2, 31))
        assert_agrees(student.misclassification_loss, reference.misclassification_loss, y_true, y_pred)


REAL_PAIRS = {
    "one-example": (np.array([1.7]), np.array([4.4])),
    "errors-of-both-signs": tuple(np.random.default_rng(3).normal(0, 3, size=(2, 17))),
}


@pytest.mark.question("squared_loss")
@pytest.mark.points(2)
@pytest.mark.parametrize("case", REAL_PAIRS)
def test_squared_loss(student, reference, case):
    """The loss is the mean of the squared errors."""
    assert_agrees(student.squared_loss, reference.squared_loss, *REAL_PAIRS[case])


@pytest.mark.question("absolute_loss")
@pytest.mark.points(2)
@pytest.mark.parametrize("case", REAL_PAIRS)
def test_absolute_loss(student, reference, case):
    """The loss is the mean of the absolute errors."""
    assert_agrees(student.absolute_loss, reference.absolute_loss, *REAL_PAIRS[case])


SHAPES = {"many-emails": emails(301, 6, 4), "one-email": emails(1, 5, 5), "one-word": emails(13, 3, 6)[:, 2:]}


@pytest.mark.question("ml_estimate")
@pytest.mark.points(3)
@pytest.mark.parametrize("case", SHAPES)
def test_ml_estimate(student, reference, case):
    """There is one estimate per word: the share of emails that contain it."""
    assert_agrees(student.ml_estimate, reference.ml_estimate, SHAPES[case])


@pytest.mark.question("map_estimate")
class TestMapEstimate:
    @pytest.mark.points(3)
    @pytest.mark.parametrize("case", SHAPES)
    def test_symmetric_prior(self, student, reference, case):
        """With a = b, each word's estimate is the mode of its posterior."""
        assert_agrees(student.map_estimate, reference.map_estimate, SHAPES[case], 3, 3)

    @pytest.mark.points(2)
    @pytest.mark.parametrize("prior", [(1.5, 6.25), (4, 1), (1, 1), (1, 3)], ids=["fractional", "high", "flat", "low"])
    def test_any_prior(self, student, reference, prior):
        """The estimate is right for any a and b from 1 upwards."""
        assert_agrees(student.map_estimate, reference.map_estimate, emails(9, 7, 7), *prior)


@pytest.mark.question("bernoulli_log_likelihood")
class TestLogLikelihood:
    @staticmethod
    def inputs(n, n_classes, n_words):
        rng = np.random.default_rng(8)
        return rng.integers(2, size=(n, n_words)), rng.uniform(0.02, 0.98, size=(n_classes, n_words))

    @pytest.mark.points(3)
    @pytest.mark.parametrize("sizes", [(7, 3, 5), (4, 4, 4), (1, 2, 6)], ids=["oblong", "square", "one-email"])
    def test_values(self, student, reference, sizes):
        """Entry (n, k) is the log-likelihood of email n in class k, from present and absent words alike."""
        assert_agrees(student.bernoulli_log_likelihood, reference.bernoulli_log_likelihood, *self.inputs(*sizes))

    @pytest.mark.points(0.5)
    def test_many_words(self, student, reference):
        """The result stays finite and right with thousands of words."""
        assert_agrees(student.bernoulli_log_likelihood, reference.bernoulli_log_likelihood, *self.inputs(3, 2, 2000))

    @pytest.mark.points(0.5)
    def test_rare_words(self, student, reference):
        """The result is right for very rare and very common words too."""
        X, theta = self.inputs(6, 2, 5)
        theta[0, :3] = 1e-5, 0.998, 1e-20
        assert_agrees(student.bernoulli_log_likelihood, reference.bernoulli_log_likelihood, X, theta)

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        X, theta = self.inputs(4, 4, 4)
        theta[0, :2] = 1e-20, 1 - 1e-12  # clipping in place would change these
        assert_keeps_arguments(student.bernoulli_log_likelihood, (X, theta), (1 - X, theta**2))


def log_likelihoods(n, n_classes, around=-6):
    return np.random.default_rng(9).normal(around, 1.5, size=(n, n_classes))


@pytest.mark.question("ml_decision")
class TestMlDecision:
    @pytest.mark.points(2)
    @pytest.mark.parametrize("shape", [(30, 2), (30, 4), (1, 3)], ids=["two-classes", "more-classes", "one-email"])
    def test_most_likely(self, student, shape):
        """Each email goes to the class with the highest likelihood."""
        scores = log_likelihoods(*shape)
        assert_best(call(student.ml_decision, scores), scores)

    def test_very_negative_and_tied(self, student):
        """Very negative log-likelihoods are told apart, and a tie gives one of the tied classes."""
        scores = log_likelihoods(30, 4, around=-1500).round()
        assert_best(call(student.ml_decision, scores), scores)


@pytest.mark.question("map_decision")
class TestMapDecision:
    PRIORS = np.array([0.08, 0.55, 0.12, 0.25])

    @pytest.mark.points(2)
    @pytest.mark.parametrize("priors", [np.array([0.85, 0.15]), PRIORS], ids=["two-classes", "more-classes"])
    def test_most_probable(self, student, priors):
        """Each email goes to the class with the highest posterior probability."""
        for n in (60, len(priors), 1):
            scores = log_likelihoods(n, len(priors))
            assert_best(call(student.map_decision, scores, priors), scores + np.log(priors))

    def test_very_negative_and_tied(self, student):
        """Very negative log-likelihoods are told apart, and a tie gives one of the tied classes."""
        scores, priors = log_likelihoods(40, 3, around=-1500).round(), np.array([0.1, 0.45, 0.45])
        assert_best(call(student.map_decision, scores, priors), scores + np.log(priors))

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        scores = log_likelihoods(60, 4)
        assert_keeps_arguments(
            student.map_decision, (scores, self.PRIORS), (scores[::-1] + 1, self.PRIORS[::-1].copy())
        )


TASKS = {
    "two-classes": labelled_emails([0, 1], [19, 6], seed=10),
    "integer-labels": labelled_emails([12, -1, 3], [5, 16, 1], seed=20),
    "string-labels": labelled_emails(["work", "ads", "newsletter"], [4, 7, 15], seed=30),
}


@pytest.mark.question("BernoulliNaiveBayes")
class TestClassifier:
    @staticmethod
    def fitted(submission, X, y, **options):
        model = submission.BernoulliNaiveBayes(**options)
        call(model.fit, X, y)
        return model

    def both(self, student, reference, X, y, **options):
        return self.fitted(student, X, y, **options), self.fitted(reference, X, y, **options)

    @staticmethod
    def assert_same_parameters(actual, expected):
        assert_same(actual.classes_, expected.classes_, what="classes_")
        assert_same(actual.priors_, expected.priors_, what="priors_", **TOLERANCE)
        assert_same(actual.theta_, expected.theta_, what="theta_", **TOLERANCE)

    @pytest.mark.points(3)
    @pytest.mark.parametrize("task", TASKS)
    def test_parameters(self, student, reference, task):
        """With the default alpha, fit stores the sorted classes, their priors and their word probabilities."""
        X, y, _ = TASKS[task]
        self.assert_same_parameters(*self.both(student, reference, X, y))

    @pytest.mark.parametrize("alpha", [0.25, 3], ids=["weak", "strong"])
    def test_alpha(self, student, reference, alpha):
        """The smoothing follows alpha."""
        X, y, _ = TASKS["two-classes"]
        self.assert_same_parameters(*self.both(student, reference, X, y, alpha=alpha))

    def test_fit_afresh(self, student, reference):
        """Fitting returns the model itself, forgets any earlier fit and leaves other models alone."""
        X, y, queries = TASKS["integer-labels"]
        other_X, other_y, _ = TASKS["two-classes"]
        actual, expected = self.both(student, reference, other_X[:, :4], other_y, alpha=2)
        call(actual.predict, other_X[:, :4])
        assert call(actual.fit, X, y) is actual, "fit does not return self"
        call(expected.fit, X, y)
        self.fitted(student, other_X, other_y)
        self.assert_same_parameters(actual, expected)
        assert_agrees(actual.predict_log_proba, expected.predict_log_proba, queries)

    @pytest.mark.points(3)
    @pytest.mark.parametrize("task", TASKS)
    def test_log_posteriors(self, student, reference, task):
        """Each row of predict_log_proba holds the logarithms of the classes' posterior probabilities."""
        X, y, queries = TASKS[task]
        actual, expected = self.both(student, reference, X, y)
        for batch in (queries, queries[:1]):
            assert_agrees(actual.predict_log_proba, expected.predict_log_proba, batch)

    @pytest.mark.points(3)
    @pytest.mark.parametrize("task", TASKS)
    def test_predictions(self, student, reference, task):
        """For each email, predict gives the label of the most probable class."""
        X, y, queries = TASKS[task]
        actual, expected = self.both(student, reference, X, y)
        for batch in (queries, queries[:1]):
            assert_best(call(actual.predict, batch), expected.predict_log_proba(batch), expected.classes_)

    def test_many_words(self, student, reference):
        """Log-posteriors and predictions stay finite and right with thousands of words."""
        rng = np.random.default_rng(40)
        y = np.repeat([0, 1, 2], [6, 8, 7])
        X = (rng.random((len(y), 2000)) < np.array([0.1, 0.1, 0.7])[y, None]).astype(int)
        # The rows' likelihoods, and the classes' within a row, are too far apart to share one scale.
        queries = np.vstack([X[[0, 9, 20]], rng.random((3, 2000)) < [[0.15], [0.4], [0.95]]])
        actual, expected = self.both(student, reference, X, y)
        assert_agrees(actual.predict_log_proba, expected.predict_log_proba, queries, rtol=1e-3, atol=0.05)
        assert_best(call(actual.predict, queries), expected.predict_log_proba(queries))
