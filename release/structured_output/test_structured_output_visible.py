"""The examples from the notebook. Grading uses other inputs."""

import numpy as np
import pytest

from autograder.testing import assert_same

question = pytest.mark.question


def characters(*sequences):
    return np.array([list(sequence) for sequence in sequences])


@question("builddata")
def test_builddata(student):
    """The example's candidates and targets, with X left unchanged."""
    X = characters("A?G", "?TT")
    XZ = characters("AAG", "ATG", "ACG", "AGG", "ATT", "TTT", "CTT", "GTT")
    assert_same(student.builddata(X, np.array(["C", "A"])), (XZ, np.array([-1, -1, 1, -1, 1, -1, -1, -1])))
    assert_same(X, characters("A?G", "?TT"), what="X")


@question("degree_kernel")
def test_degree_kernel(student):
    """ACGTA against ACGAA and against itself, at degrees 1 to 4."""
    for degree, counts in [(1, [4, 5]), (2, [2, 4]), (3, [1, 3]), (4, [0, 2])]:
        kernel = student.degree_kernel(characters("ACGTA"), characters("ACGAA", "ACGTA"), degree)
        assert_same(kernel, np.array([counts]), what=f"the kernel of degree {degree}")


@question("predict")
def test_predict(student):
    """Learns that AC?TA takes G and that TT?CC takes A, and so completes GT?CC with A."""
    XZtrain = characters(*(sequence.replace("?", letter) for sequence in ("AC?TA", "TT?CC") for letter in "ATCG"))
    XZtest = characters("GTACC", "GTTCC", "GTCCC", "GTGCC")
    Ttrain = np.array([-1, -1, -1, 1, 1, -1, -1, -1])
    assert_same(student.predict(XZtrain, XZtest, Ttrain, 3), (np.array(["G", "A"]), np.array(["A"])))


@question("structured_kernel")
def test_structured_kernel(student):
    """The example's kernel."""
    kernel = student.structured_kernel(np.array([[1.0, 2, 3], [4, 5, 6]]), np.array([0, 1]), np.array([1, 0, 1]))
    assert_same(kernel, np.array([[0.0, 2, 0], [4, 0, 6]]))


@question("joint_features")
def test_joint_features(student):
    """The example's features."""
    features = student.joint_features(np.array([[1.0, 2], [3, 4]]), np.array([2, 0]), 3)
    assert_same(features, np.array([[0.0, 0, 0, 0, 1, 2], [3, 4, 0, 0, 0, 0]]))


@question("psi_products")
def test_psi_products(student):
    """The example's products."""
    G = np.zeros((2, 2, 2, 2))
    G[0, 1, 0, 1], G[1, 0, 1, 0], G[0, 1, 1, 0], G[1, 0, 0, 1] = 4, 6, -2, -2
    assert_same(student.psi_products(np.array([[2.0, 1], [1, 3]]), np.array([0, 1]), 2), G)


@question("viterbi")
def test_viterbi(student):
    """The example, with both sets of weights."""
    assert_same(student.viterbi(np.array([2.0, -1, -3]), np.array([1, 1, 1, 0.25, 0.25])), np.array([1, -1, -1]))
    assert_same(student.viterbi(np.array([2.0, -1, -3]), np.array([1, 1, 1, 2, 0.25])), np.array([1, 1, -1]))
