"""The examples from the notebook, and a few more. Grading uses other inputs."""

import numpy as np
import pytest

from autograder.testing import as_array, as_tuple, assert_same

question = pytest.mark.question


@question("one_hot")
def test_one_hot(student):
    """The example: one sequence is cut, and the other is padded."""
    expected = np.zeros((2, 40))
    expected[[0, 0, 1], [1, 20, 2]] = 1
    assert_same(student.one_hot(["CAD", "D"], length=2), expected)


@question("one_hot")
def test_one_hot_unknown_letter(student):
    """In XC, the X keeps its block of zeros, so the only 1 is in column 21."""
    assert_same(student.one_hot(["XC"], length=2), np.eye(40)[[21]])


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


@question("held_out_accuracy")
def test_held_out_accuracy_learns_from_training_only(student):
    """If six held-out rows all contradict the four training rows, the accuracy is 0."""
    X, y = np.array([[-2.0], [-1], [1], [2], [-5], [-4], [-3], [3], [4], [5]]), np.repeat([0, 1, 0], [2, 5, 3])
    assert_same(student.held_out_accuracy(X, y, np.arange(4), np.arange(4, 10)), 0.0)


@question("stratified_folds")
def test_stratified_folds(student):
    """The example: two folds of three, each with both classes."""
    y = np.array([0, 0, 0, 1, 1, 1])
    folds = as_array(student.stratified_folds(y.copy(), 2), (6,))
    assert sorted(folds.tolist()) == [0, 0, 0, 1, 1, 1], "folds 0 and 1 should have three members each"
    assert set(folds[y == 0]) == set(folds[y == 1]) == {0, 1}, "each class should be in both folds"


@question("stratified_folds")
def test_stratified_folds_are_shuffled(student):
    """Four classes of 20 give each of four folds five of each class, and the seed decides which."""
    y = np.arange(80) % 4
    first, other = (as_array(student.stratified_folds(y.copy(), 4, seed), (80,)).astype(int) for seed in (0, 1))
    assert_same(
        [np.bincount(first[y == c], minlength=4) for c in range(4)], [[5] * 4] * 4, what="counts by class and fold"
    )
    assert first.tolist() != other.tolist(), "another seed gave the same folds"


@question("homology_split")
def test_homology_split_properties(student):
    """For nine points, by any method: a balanced, repeatable split of 600 proteins that divides no cluster."""
    y, groups = np.repeat([0, 1], [400, 200]), np.arange(600) // 2

    def split(seed):
        parts = as_tuple(student.homology_split(y.copy(), groups.copy(), seed=seed), 3)
        return [as_array(part, (None,)).astype(int).tolist() for part in parts]

    parts = split(0)
    assert sorted(sum(parts, [])) == list(range(600)), "every index should be in exactly one array"
    assert all(part == sorted(part) for part in parts), "each array should be in ascending order"
    assert sum(len(set(groups[part])) for part in parts) == 300, "a cluster is divided"
    shares = [np.bincount(y[part], minlength=2) / [400, 200] for part in parts]
    assert_same(shares, [[0.70, 0.70], [0.15, 0.15], [0.15, 0.15]], atol=0.05, what="share by split and class")
    assert split(0) == parts, "the same seed gave another split"
    assert split(1) != parts, "another seed gave the same split"


@question("homology_split")
def test_homology_split_exactly(student):
    """Only for the last three points: the example's exact split. Another method may fail this and earn the nine."""
    y, groups = np.array([0, 0, 0, 0, 1, 1, 1, 1]), np.array([0, 0, 1, 2, 3, 3, 4, 5])
    assert_same(student.homology_split(y, groups, (0.5, 0.25, 0.25), 0), ([2, 6], [0, 1, 7], [3, 4, 5]))
