"""The examples from the notebook. Grading uses other inputs."""

import numpy as np
import pytest

from autograder.testing import as_array, assert_same

question = pytest.mark.question


@question("one_hot")
def test_one_hot(student):
    """The example: one sequence is cut, and the other is padded."""
    expected = np.zeros((2, 40))
    expected[[0, 0, 1], [1, 20, 2]] = 1
    assert_same(student.one_hot(["CAD", "D"], length=2), expected)


@question("read_clusters")
def test_read_clusters(student):
    """The example's table."""
    table = "representative\tmember\nC3\tC3\nC3\tA1\nB2\tB2\n"
    assert_same(student.read_clusters(table, ["A1", "B2", "C3"]), np.array([1, 0, 1]))


@question("leakage")
def test_leakage(student):
    """The example, in which two of three held-out proteins have a homolog in training."""
    assert_same(student.leakage(np.array([7, 7, 7, 3, 3, 9]), np.array([0, 5]), np.array([1, 2, 3])), 2 / 3)


@question("held_out_accuracy")
def test_held_out_accuracy(student):
    """The example, in which two of three held-out rows are predicted correctly."""
    X, y = np.array([[-2.0], [-1], [1], [2], [-3], [3], [4]]), np.array([0, 0, 1, 1, 0, 1, 0])
    assert_same(student.held_out_accuracy(X, y, np.arange(4), np.arange(4, 7)), 2 / 3)


@question("stratified_folds")
def test_stratified_folds(student):
    """The example: two folds of three, each with both classes."""
    y = np.array([0, 0, 0, 1, 1, 1])
    folds = as_array(student.stratified_folds(y.copy(), 2), (6,))
    assert sorted(folds.tolist()) == [0, 0, 0, 1, 1, 1], "folds 0 and 1 should have three members each"
    assert set(folds[y == 0]) == set(folds[y == 1]) == {0, 1}, "each class should be in both folds"


@question("homology_split")
def test_homology_split(student):
    """The example's exact split."""
    y, groups = np.array([0, 0, 0, 0, 1, 1, 1, 1]), np.array([0, 0, 1, 2, 3, 3, 4, 5])
    assert_same(student.homology_split(y, groups, (0.5, 0.25, 0.25), 0), ([2, 6], [0, 1, 7], [3, 4, 5]))
