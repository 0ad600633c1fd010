"""The notebook's worked examples, and a few more."""

import numpy as np
import pytest

from autograder.testing import as_array, as_tuple, assert_same


@pytest.mark.question("residue_share")
def test_residue_share(student):
    """Gives the worked example's share, and 0 for an empty sequence."""
    assert_same(student.residue_share("MKKAX", "KM"), 0.6)
    assert_same(student.residue_share("", "KM"), 0.0)


@pytest.mark.question("least_squares")
def test_least_squares(student):
    """Gives the worked example's intercept and slope, in that order."""
    intercept, slope = as_tuple(student.least_squares(np.array([0.0, 1.0, 2.0]), np.array([1.0, 2.0, 6.0])), 2)
    assert_same(intercept, 0.5, what="intercept")
    assert_same(slope, 2.5, what="slope")


@pytest.mark.question("nearest_neighbour")
def test_nearest_neighbour(student):
    """Gives the worked example's predictions."""
    known, unknown = np.array([[0.0, 0.0], [4.0, 0.0]]), np.array([[3.0, 1.0], [1.0, 2.0]])
    assert_same(student.nearest_neighbour(known, np.array([0.1, 0.9]), unknown), np.array([0.9, 0.1]))


@pytest.mark.question("n_terminal_hydrophobicity")
def test_n_terminal_hydrophobicity(student):
    """Gives the worked example's means, for a short window and for the default."""
    assert_same(student.n_terminal_hydrophobicity("MLXK", window=3), 1.9)
    assert_same(student.n_terminal_hydrophobicity("MLXK"), 0.45)


@pytest.mark.question("localisation_features")
def test_localisation_features(student):
    """Gives the worked example's rows."""
    assert_same(student.localisation_features(["MLXK", "RR", "AI"]), np.array([[0.45, 0.25], [-4.5, 1], [3.15, 0]]))


@pytest.mark.question("logistic_probability")
def test_logistic_probability(student):
    """Gives the worked example's probabilities."""
    X, w = np.array([[0.0, 1.0], [1.0, 1.0]]), np.array([-1.0, 2.0, 1.0])
    assert_same(student.logistic_probability(X, w), np.array([0.5, 0.880797]))


@pytest.mark.question("logistic_gradient")
def test_logistic_gradient(student):
    """Gives the worked example's gradient."""
    gradient = student.logistic_gradient(np.array([[1.0], [3.0]]), np.array([0, 1]), np.zeros(2), 0.0)
    assert_same(gradient, np.array([0, -0.5]))


@pytest.mark.question("logistic_gradient")
def test_logistic_gradient_with_a_penalty(student):
    """For the row (2) of class 1, w = (-2, 1) and a penalty of 0.25, the gradient is (-0.5, -0.75)."""
    gradient = student.logistic_gradient(np.array([[2.0]]), np.array([1]), np.array([-2.0, 1.0]), 0.25)
    assert_same(gradient, np.array([-0.5, -0.75]))


@pytest.mark.question("fit_logistic")
def test_fit_logistic(student):
    """Gives the worked example's weights after one step."""
    assert_same(student.fit_logistic(np.array([[1.0], [3.0]]), np.array([0, 1]), 0.0, 0.2, 1), np.array([0, 0.1]))


@pytest.mark.question("single_location")
def test_single_location(student):
    """Gives the results of the four example comments."""
    examples = {
        "SUBCELLULAR LOCATION: Nucleus, nucleolus {ECO:0000269|Ref.2}. Nucleus; Peripheral membrane protein. "
        "Note=Not in the cytoplasm.": "Nucleus",
        "Cell membrane; Multi-pass membrane protein.": "Cell membrane",
        "SUBCELLULAR LOCATION: Cytoplasm. Nucleus.": None,
        "SUBCELLULAR LOCATION: [Isoform 2]: Secreted.": None,
    }
    for comment, expected in examples.items():
        assert_same(student.single_location(comment), expected, what=f"the result for {comment!r}")


@pytest.mark.question("balance_classes")
def test_balance_classes(student):
    """Gives one of the worked example's three results."""
    kept = as_array(student.balance_classes(np.array([7, 2, 7, 7, 2]))).tolist()
    assert kept in ([0, 1, 2, 4], [0, 1, 3, 4], [1, 2, 3, 4]), f"{kept} is not two indices of each class, ascending"


@pytest.mark.question("predict_class")
def test_predict_class(student):
    """Gives the worked example's classes."""
    W = np.array([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, -1.0, -1.0]])
    assert_same(student.predict_class(W, np.array([[2.0, 3.0], [0.0, 0.0]])), np.array([1, 2]))


@pytest.mark.question("perceptron_epoch")
def test_perceptron_epoch(student):
    """Gives the worked example's weights, and leaves the old ones unchanged."""
    start = np.array([[0.0, 1.0], [0.0, -1.0], [-1.0, 0.0]])
    W = start.copy()
    moved = student.perceptron_epoch(W, np.array([[2.0]]), np.array([1]), 0.5)
    assert_same(moved, np.array([[-0.5, 0], [0.5, 0], [-1, 0]]))
    assert_same(W, start, what="W after the call")


@pytest.mark.question("train_perceptrons")
def test_train_perceptrons(student):
    """Gives the worked example's history."""
    history = student.train_perceptrons(np.array([[1.0], [-1.0]]), np.array([0, 1]), 2, 1)
    assert_same(history, np.array([[[0.049, 0.215], [0.003, -0.055]]]), atol=1e-3)


@pytest.mark.question("choose_epochs")
def test_choose_epochs(student):
    """Gives the worked example's epoch count."""
    history = np.array([[[0, 0], [2.5, -1]], [[0, 0], [-1.5, 1]], [[0, 0], [1, 0]], [[0, 0], [-2.5, 1]]])
    assert_same(student.choose_epochs(history, np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([0, 0, 1, 1])), 2)
