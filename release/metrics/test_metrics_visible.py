"""The examples from the notebook. Grading uses other inputs."""

import numpy as np
import pytest

from autograder.testing import assert_same

question = pytest.mark.question


def labels():
    return np.array([0, 0, 1, 1, 1, 2]), np.array([0, 1, 1, 1, 0, 1])


def ranking():
    return np.array([0, 1, 1, 0]), np.array([0.1, 0.9, 0.4, 0.4])


@question("confusion_matrix")
def test_confusion_matrix(student):
    """The example's matrix, with a row for each true class."""
    assert_same(student.confusion_matrix(*labels(), 3), np.array([[1, 1, 0], [1, 2, 0], [0, 1, 0]]))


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


@question("rmse")
def test_rmse(student):
    """The example's RMSE."""
    assert_same(student.rmse(np.array([1.0, 2, 3]), np.array([1.0, 3, 2])), 0.81649658)


@question("pearson_r")
def test_pearson_r(student):
    """The example's correlation."""
    assert_same(student.pearson_r(np.array([1.0, 2, 3]), np.array([1.0, 3, 2])), 0.5)


@question("r2")
def test_r2(student):
    """The example's R²."""
    assert_same(student.r2(np.array([1.0, 2, 3]), np.array([1.0, 2, 4])), 0.5)
