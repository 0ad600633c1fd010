"""The examples from the notebook, and a few more. Grading uses other inputs."""

import numpy as np
import pytest

from autograder.testing import as_array, assert_same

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
    """Learns the letters of AT?TT, TT?AA, TA?TT and AT?AT. Completes AT?AA and TA?AT, even if it rejects all four."""

    def candidates(*sequences):
        return characters(*(sequence.replace("?", letter) for sequence in sequences for letter in "ATCG"))

    XZtrain, XZtest = candidates("AT?TT", "TT?AA", "TA?TT", "AT?AT"), candidates("AT?AA", "TA?AT")
    Ttrain = np.where(XZtrain[:, 2] == np.repeat(["G", "C", "G", "C"], 4), 1, -1)
    assert_same(student.predict(XZtrain, XZtest, Ttrain, 3), (np.array(["G", "C", "G", "C"]), np.array(["C", "C"])))


@question("structured_kernel")
def test_structured_kernel(student):
    """The example's kernel."""
    kernel = student.structured_kernel(np.array([[1.0, 2, 3], [4, 5, 6]]), np.array([0, 1]), np.array([1, 0, 1]))
    assert_same(kernel, np.array([[0.0, 2, 0], [4, 0, 6]]))


@question("joint_features")
def test_joint_features(student):
    """The example's shape and inner products."""
    Phi = as_array(student.joint_features(np.array([[1.0, 2], [3, 4], [5, 6]]), np.array([2, 1, 2]), 4), (3, 8))
    assert_same(Phi @ Phi.T, np.array([[5.0, 0, 17], [0, 25, 0], [17, 0, 61]]), atol=1e-4, what="Phi @ Phi.T")


@question("psi_products")
def test_psi_products(student):
    """The example's products."""
    G = np.zeros((2, 2, 2, 2))
    G[0, 1, 0, 1], G[1, 0, 1, 0], G[0, 1, 1, 0], G[1, 0, 0, 1] = 4, 6, -2, -2
    assert_same(student.psi_products(np.array([[2.0, 1], [1, 3]]), np.array([0, 1]), 2), G)


@question("viterbi")
def test_viterbi(student):
    """The example. Without the factor 2, or without the traceback, the first label comes out wrong."""
    assert_same(student.viterbi(np.array([1.0, 2, 1]), np.array([3.0, -4, 5, 2, 2])), np.array([-1, -1, 1]))


@question("viterbi")
def test_viterbi_from_afar(student):
    """Twelve labels are tied so that they alternate. The last value of x outweighs the first, and decides them all."""
    x, w = np.array([1.0] + [0.0] * 10 + [2.0]), np.array([1.0] * 12 + [-5.0] * 11)
    assert_same(student.viterbi(x, w), np.array([-1, 1] * 6))
