"""The examples from the notebook, and a few more. Grading uses other inputs."""

import numpy as np
import pytest

from autograder.testing import assert_same

question = pytest.mark.question


def labels():
    return np.array([0, 0, 1, 1, 1, 2]), np.array([0, 1, 1, 1, 0, 1])


def ranking():
    return np.array([0, 1, 1, 0]), np.array([0.1, 0.9, 0.4, 0.4])


def values():
    return np.array([1.0, 2, 3, 6]), np.array([2.0, 2, 7, 5])


@question("confusion_matrix")
def test_confusion_matrix(student):
    """The example's matrix, with a row for each true class."""
    assert_same(student.confusion_matrix(*labels(), 3), np.array([[1, 1, 0], [1, 2, 0], [0, 1, 0]]))


@question("confusion_matrix")
def test_confusion_matrix_absent_class(student):
    """Of three classes, the last never occurs. It still has its row and its column."""
    matrix = student.confusion_matrix(np.array([0, 1]), np.array([1, 1]), 3)
    assert_same(matrix, np.array([[0, 1, 0], [0, 1, 0], [0, 0, 0]]))


@question("precision_recall_f1")
def test_precision_recall_f1(student):
    """The example's precision, recall and F1."""
    expected = [1 / 2, 1 / 2, 0], [1 / 2, 2 / 3, 0], [1 / 2, 4 / 7, 0]
    assert_same(student.precision_recall_f1(*labels(), 3), expected)


@question("mcc")
def test_mcc(student):
    """The example's MCC."""
    assert_same(student.mcc(*labels()), 0.10660036)


@question("mcc")
def test_mcc_undefined(student):
    """Predicting one class for everything gives 0."""
    assert_same(student.mcc(np.array([0, 1, 1]), np.array([1, 1, 1])), 0.0)


@question("roc_curve")
def test_roc_curve(student):
    """The example's curve, as fpr and tpr."""
    assert_same(student.roc_curve(*ranking()), (np.array([0, 0, 0.5, 1]), np.array([0, 0.5, 1, 1])))


@question("auroc")
def test_auroc(student):
    """The example's area, in which one pair is tied."""
    assert_same(student.auroc(*ranking()), 0.875)


@question("auroc")
def test_auroc_wrong_way_round(student):
    """With the example's scores negated, the area is 0.125."""
    y_true, scores = ranking()
    assert_same(student.auroc(y_true, -scores), 0.125)


@question("rmse")
def test_rmse(student):
    """The RMSE of both examples."""
    assert_same(student.rmse(np.array([1.0, 2, 3]), np.array([1.0, 3, 2])), 0.81649658)
    assert_same(student.rmse(*values()), 2.12132034)


@question("pearson_r")
def test_pearson_r(student):
    """The example's correlation, which changes its sign when the predictions do."""
    assert_same(student.pearson_r(*values()), 0.56694671)
    y_true, y_pred = values()
    assert_same(student.pearson_r(y_true, -y_pred), -0.56694671)


@question("r2")
def test_r2(student):
    """The R² of both examples."""
    assert_same(student.r2(np.array([1.0, 2, 3]), np.array([1.0, 2, 4])), 0.5)
    assert_same(student.r2(*values()), -4 / 14)


@question("macro_f1")
def test_macro_f1(student):
    """The example's mean, over three classes and over four."""
    assert_same(student.macro_f1(*labels(), 3), 5 / 14)
    assert_same(student.macro_f1(*labels(), 4), 15 / 56)


@question("per_class_mcc")
def test_per_class_mcc(student):
    """The example's three values."""
    assert_same(student.per_class_mcc(*labels(), 3), np.array([0.25, 0, 0]), atol=1e-6)


@question("macro_auroc")
def test_macro_auroc(student):
    """The example's mean area."""
    scores = np.array([[5.0, 1, 0], [2, 4, 1], [3, 3, 1], [1, 2, 1]])
    assert_same(student.macro_auroc(np.array([0, 0, 1, 2]), scores), 25 / 36)
