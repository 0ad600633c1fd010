import numpy as np
import pytest

from autograder.testing import as_tuple, assert_same

question, points = pytest.mark.question, pytest.mark.points


def fresh(arguments):
    """New arrays for each call, since a student's function may change them."""
    return [np.array(argument) if np.ndim(argument) else argument for argument in arguments]


def assert_agree(function, right_function, *arguments):
    assert_same(function(*fresh(arguments)), right_function(*fresh(arguments)), atol=1e-6)


def labels_with(counts):
    """y_true and y_pred, in a mixed order, whose confusion matrix is `counts`."""
    cells = np.repeat(np.arange(np.size(counts)), np.ravel(counts))
    return np.divmod(np.random.RandomState(0).permutation(cells), len(counts))


TWO_CLASSES = labels_with([[11, 4], [2, 6]])
FOUR_CLASSES = labels_with([[7, 2, 0, 1], [1, 5, 3, 0], [4, 0, 9, 2], [0, 1, 3, 1]])
LARGE_COUNTS = labels_with([[300, 9], [2, 1]])
# Class 0 is never predicted, 2 never occurs, 3 is never right, 4 is only predicted, and 5 lies past the largest label.
GAPS = [0, 1, 1, 1, 3, 3, 0, 1], [1, 1, 4, 1, 1, 4, 3, 3]

DISTINCT_SCORES = [0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 0], [0.31, 0.93, 0.72, 0.05, 0.66, 0.2, 0.44, 0.12, 0.81, 0.57, 0.38]
TIED_SCORES = [1, 0, 0, 1, 1, 0, 1, 0, 0, 1, 0, 0], [0.8, 0.8, 0.3, 0.5, 0.3, 0.5, 0.8, 0.1, 0.3, 0.1, 0.6, 0.6]
ONE_SCORE = [0, 1, 1, 0, 0], [0.7] * 5
WIDE_SCORES = [0, 1, 0, 1, 1, 0, 1, 0, 1], [250.0, -40.0, 3e-20, 1e-20, -2.5, 0.0, 7.0, 2e-20, -1.0]

FAIR_FIT = [0.62, 0.11, 0.45, 0.83, 0.29, 0.5, 0.04], [0.48, 0.3, 0.52, 0.61, 0.42, 0.77, 0.2]
BIASED_FIT = [-3.0, 12.5, 4.0, 30.0, -8.5], [21.0, 44.0, 19.5, 95.0, 6.0]
FALLING_FIT = [2.0, 4.5, 1.0, 7.0, 3.5, 6.0], [0.5, -1.0, 3.0, -2.5, 1.5, -4.0]


@question("confusion_matrix")
class TestConfusionMatrix:
    @points(2)
    def test_several_classes(self, student, reference):
        """Counts every pair of true and predicted class, with a row for each true class."""
        assert_agree(student.confusion_matrix, reference.confusion_matrix, *FOUR_CLASSES, 4)

    def test_two_classes(self, student, reference):
        """Works for two classes, one of them far more common."""
        assert_agree(student.confusion_matrix, reference.confusion_matrix, *LARGE_COUNTS, 2)

    def test_absent_classes(self, student, reference):
        """A class that never occurs keeps its row and its column."""
        assert_agree(student.confusion_matrix, reference.confusion_matrix, *GAPS, 6)
        assert_agree(student.confusion_matrix, reference.confusion_matrix, [1], [0], 2)
        assert_agree(student.confusion_matrix, reference.confusion_matrix, [0, 0], [0, 0], 1)  # mcc may ask for this


@question("precision_recall_f1")
class TestPrecisionRecallF1:
    def assert_part(self, student, reference, position, what):
        for arguments in [(*FOUR_CLASSES, 4), (*TWO_CLASSES, 2)]:
            actual = as_tuple(student.precision_recall_f1(*fresh(arguments)), 3)
            assert_same(actual[position], reference.precision_recall_f1(*fresh(arguments))[position], what=what)

    def test_precision(self, student, reference):
        """The first array is the precision of each class."""
        self.assert_part(student, reference, 0, "precision")

    def test_recall(self, student, reference):
        """The second array is the recall of each class."""
        self.assert_part(student, reference, 1, "recall")

    def test_f1(self, student, reference):
        """The third array is the F1 of each class."""
        self.assert_part(student, reference, 2, "F1")

    @points(2)
    def test_undefined(self, student, reference):
        """Every class has its values, which are 0 where a denominator is 0."""
        assert_agree(student.precision_recall_f1, reference.precision_recall_f1, *GAPS, 6)
        assert_agree(student.precision_recall_f1, reference.precision_recall_f1, [0, 1, 2], [0, 1, 1], 3)


@question("mcc")
class TestMcc:
    def test_two_classes(self, student, reference):
        """Is right for two classes, better or worse than guessing."""
        assert_agree(student.mcc, reference.mcc, *TWO_CLASSES)
        assert_agree(student.mcc, reference.mcc, [0, 1, 1, 0, 1, 0, 0], [1, 0, 1, 1, 0, 0, 1])

    @points(2)
    def test_several_classes(self, student, reference):
        """Is right for more than two classes."""
        assert_agree(student.mcc, reference.mcc, *FOUR_CLASSES)

    def test_absent_classes(self, student, reference):
        """Is right when a class is missing from one array or from both."""
        assert_agree(student.mcc, reference.mcc, *GAPS)
        assert_agree(student.mcc, reference.mcc, *reversed(GAPS))
        assert_agree(student.mcc, reference.mcc, [0, 2, 2, 0, 2], [0, 2, 0, 0, 2])
        assert_agree(student.mcc, reference.mcc, [0, 0, 1, 2, 2, 2, 2], [1, 2, 1, 2, 2, 2, 3])

    def test_undefined(self, student, reference):
        """Is 0 where the denominator is 0, and not where a class is merely rare."""
        assert_agree(student.mcc, reference.mcc, [0, 1, 0, 1, 1], [0, 0, 0, 0, 0])
        assert_agree(student.mcc, reference.mcc, [1, 1, 1, 1], [0, 1, 1, 0])
        assert_agree(student.mcc, reference.mcc, [0, 0, 0], [0, 0, 0])
        assert_agree(student.mcc, reference.mcc, [0, 0, 0, 1], [0, 0, 0, 1])


@question("roc_curve")
class TestRocCurve:
    @points(2)
    def test_distinct_scores(self, student, reference):
        """Starts at (0, 0), and has one point for each score, highest first."""
        assert_agree(student.roc_curve, reference.roc_curve, *DISTINCT_SCORES)

    @points(2)
    def test_tied_scores(self, student, reference):
        """Examples with the same score share one point."""
        assert_agree(student.roc_curve, reference.roc_curve, *TIED_SCORES)
        assert_agree(student.roc_curve, reference.roc_curve, *ONE_SCORE)

    def test_any_scores(self, student, reference):
        """Scores may be negative, large, or very close to one another."""
        assert_agree(student.roc_curve, reference.roc_curve, *WIDE_SCORES)


@question("auroc")
class TestAuroc:
    @points(2)
    def test_distinct_scores(self, student, reference):
        """Is the share of (positive, negative) pairs that are in the right order."""
        assert_agree(student.auroc, reference.auroc, *DISTINCT_SCORES)

    def test_tied_scores(self, student, reference):
        """A tied pair counts half."""
        assert_agree(student.auroc, reference.auroc, *TIED_SCORES)
        assert_agree(student.auroc, reference.auroc, *ONE_SCORE)

    def test_any_scores(self, student, reference):
        """Scores may be of any size, and may rank the examples the wrong way round."""
        assert_agree(student.auroc, reference.auroc, *WIDE_SCORES)
        assert_agree(student.auroc, reference.auroc, [1, 0, 1, 0, 0], [4e-20, 1e-20, 2e-20, 3e-20, 0.0])


@question("rmse")
class TestRmse:
    def test_small_errors(self, student, reference):
        """Is right for errors of both signs."""
        assert_agree(student.rmse, reference.rmse, *FAIR_FIT)

    def test_biased(self, student, reference):
        """Is right for predictions that are all too high, and for a single example."""
        assert_agree(student.rmse, reference.rmse, *BIASED_FIT)
        assert_agree(student.rmse, reference.rmse, [4.0], [1.5])


@question("pearson_r")
class TestPearsonR:
    def test_rising(self, student, reference):
        """Is right for a rising trend, whatever the scale of the predictions."""
        assert_agree(student.pearson_r, reference.pearson_r, *FAIR_FIT)
        assert_agree(student.pearson_r, reference.pearson_r, *BIASED_FIT)

    def test_falling(self, student, reference):
        """Is negative for a falling trend."""
        assert_agree(student.pearson_r, reference.pearson_r, *FALLING_FIT)


@question("r2")
class TestR2:
    def test_fair_fit(self, student, reference):
        """Is right for a predictor that beats the mean."""
        assert_agree(student.r2, reference.r2, *FAIR_FIT)

    def test_negative(self, student, reference):
        """Is negative for a predictor that does worse than the mean."""
        assert_agree(student.r2, reference.r2, *BIASED_FIT)

    def test_constant_prediction(self, student, reference):
        """Is right for a predictor that always gives the same value."""
        assert_agree(student.r2, reference.r2, [1.0, 4.0, 7.0, 2.0], [3.5] * 4)
        assert_agree(student.r2, reference.r2, [1.0, 4.0, 7.0, 2.0], [5.0] * 4)


@question("macro_f1")
class TestMacroF1:
    def test_unequal_classes(self, student, reference):
        """Is the plain mean of the classes' F1, whatever their sizes."""
        assert_agree(student.macro_f1, reference.macro_f1, *FOUR_CLASSES, 4)

    def test_undefined(self, student, reference):
        """A class whose F1 is undefined counts as 0, even one that never occurs."""
        assert_agree(student.macro_f1, reference.macro_f1, *GAPS, 6)


@question("per_class_mcc")
class TestPerClassMcc:
    def test_several_classes(self, student, reference):
        """Gives each class the two-class MCC of that class against all the others."""
        assert_agree(student.per_class_mcc, reference.per_class_mcc, *FOUR_CLASSES, 4)

    def test_undefined(self, student, reference):
        """Every class has its value, which may be negative, and is 0 where the denominator is 0."""
        assert_agree(student.per_class_mcc, reference.per_class_mcc, *GAPS, 6)
        # One class takes every prediction, and then every true label.
        assert_agree(student.per_class_mcc, reference.per_class_mcc, [0, 1, 2, 1], [1, 1, 1, 1], 3)
        assert_agree(student.per_class_mcc, reference.per_class_mcc, [1, 1, 1, 1], [0, 1, 2, 1], 3)


def class_scores(sizes):
    """y_true, with classes of these sizes, and scores that favour the true class."""
    rng = np.random.RandomState(1)
    y_true = rng.permutation(np.repeat(range(len(sizes)), sizes))
    return y_true, rng.normal(size=(len(y_true), len(sizes))) + np.eye(len(sizes))[y_true]


@question("macro_auroc")
class TestMacroAuroc:
    def test_unequal_classes(self, student, reference):
        """Is the plain mean of each class's AUROC against the rest, whatever their sizes, even one below 0.5."""
        y_true, scores = class_scores([11, 3, 6, 4])
        assert_agree(student.macro_auroc, reference.macro_auroc, y_true, scores)
        assert_agree(student.macro_auroc, reference.macro_auroc, y_true, scores * [1, 1, -1, 1])

    def test_two_classes_with_ties(self, student, reference):
        """Uses both columns when there are two classes, and counts a tied pair half."""
        y_true, scores = class_scores([9, 6])
        assert_agree(student.macro_auroc, reference.macro_auroc, y_true, scores.round())
