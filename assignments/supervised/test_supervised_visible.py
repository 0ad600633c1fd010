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


@pytest.mark.question("nearest_neighbour")
def test_nearest_neighbour_is_euclidean(student):
    """From (0, 0), the row (2, 2) is nearer than the row (3, 0)."""
    known, unknown = np.array([[3.0, 0.0], [2.0, 2.0]]), np.zeros((1, 2))
    assert_same(student.nearest_neighbour(known, np.array([0.1, 0.9]), unknown), np.array([0.9]))


@pytest.mark.question("n_terminal_hydrophobicity")
def test_n_terminal_hydrophobicity(student):
    """Gives the worked example's means, for a short window and for the default."""
    assert_same(student.n_terminal_hydrophobicity("MLXK", window=3), 1.9)
    assert_same(student.n_terminal_hydrophobicity("MLXK"), 0.45)


@pytest.mark.question("localisation_features")
def test_localisation_features(student):
    """Gives the worked example's rows."""
    assert_same(student.localisation_features(["MLXK", "RR", "AI"]), np.array([[0.45, 0.25], [-4.5, 1], [3.15, 0]]))


@pytest.mark.question("localisation_features")
def test_localisation_features_of_a_long_sequence(student):
    """25 A and then 25 K give the row (1.8, 0.5), and an empty sequence gives (0, 0)."""
    assert_same(student.localisation_features(["A" * 25 + "K" * 25, ""]), np.array([[1.8, 0.5], [0, 0]]))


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
    """For two rows (2) of class 1, w = (-2, 1) and a penalty of 0.25, it is (-0.5, -0.75), and w stays unchanged."""
    w = np.array([-2.0, 1.0])
    assert_same(student.logistic_gradient(np.array([[2.0], [2.0]]), np.array([1, 1]), w, 0.25), np.array([-0.5, -0.75]))
    assert_same(w, np.array([-2.0, 1.0]), what="w after the call")


@pytest.mark.question("fit_logistic")
def test_fit_logistic(student):
    """Gives the worked example's weights after one step."""
    assert_same(student.fit_logistic(np.array([[1.0], [3.0]]), np.array([0, 1]), 0.0, 0.2, 1), np.array([0, 0.1]))


@pytest.mark.question("fit_logistic")
def test_fit_logistic_with_a_penalty(student):
    """Gives the worked example's weights after two steps with a penalty of 1."""
    w = student.fit_logistic(np.array([[1.0], [3.0]]), np.array([0, 1]), 1.0, 0.2, 2)
    assert_same(w, np.array([-0.010, 0.155]), atol=1e-3)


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


@pytest.mark.question("single_location")
def test_single_location_with_tags_and_labels(student):
    """Keeps what lies between two tags, drops all labels, and ignores an isoform in the note."""
    assert_same(student.single_location("Nucleus {ECO:0000305}. Secreted {ECO:0000305}."), None)
    assert_same(student.single_location("SUBCELLULAR LOCATION: [Chain B]: Secreted. Note=Isoform 4 too."), "Secreted")


@pytest.mark.question("balance_classes")
def test_balance_classes(student):
    """Gives one of the worked example's three results."""
    kept = as_array(student.balance_classes(np.array([7, 2, 7, 7, 2]))).tolist()
    assert kept in ([0, 1, 2, 4], [0, 1, 3, 4], [1, 2, 3, 4]), f"{kept} is not two indices of each class, ascending"


@pytest.mark.question("balance_classes")
def test_balance_classes_is_random(student):
    """Of 20 and 40 examples, keeps 40 different ones. The seed decides which."""
    y = np.repeat([0, 1], [20, 40])
    first, again, other = (as_array(student.balance_classes(y.copy(), seed), (40,)).tolist() for seed in (1, 1, 2))
    assert len(set(first)) == 40, "an index is repeated"
    assert first == again, "the same seed gave another sample"
    assert first != other, "another seed gave the same sample"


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


@pytest.mark.question("perceptron_epoch")
def test_perceptron_epoch_updates_at_once(student):
    """From zero weights, the row (2) of class 0 moves all three perceptrons. Seen again, it moves none."""
    moved = student.perceptron_epoch(np.zeros((3, 2)), np.array([[2.0], [2.0]]), np.array([0, 0]), 0.5)
    assert_same(moved, np.array([[0.5, 1], [-0.5, -1], [-0.5, -1]]))


@pytest.mark.question("train_perceptrons")
def test_train_perceptrons(student):
    """Gives the worked example's history."""
    history = student.train_perceptrons(np.array([[1.0], [-1.0]]), np.array([0, 1]), 2, 1)
    assert_same(history, np.array([[[0.049, 0.215], [0.003, -0.055]]]), atol=1e-3)


@pytest.mark.question("train_perceptrons")
def test_train_perceptrons_shuffles_anew(student):
    """Gives the weights after three epochs on the rows (1), (2) and (3) of the classes 0, 1 and 0."""
    history = student.train_perceptrons(np.array([[1.0], [2.0], [3.0]]), np.array([0, 1, 0]), 2, 3)
    assert_same(
        as_array(history, (3, 2, 2))[2], np.array([[-0.051, 0.015], [0.003, -0.155]]), atol=1e-3, what="history[2]"
    )


@pytest.mark.question("choose_epochs")
def test_choose_epochs(student):
    """Gives the worked example's epoch count."""
    history = np.array([[[0, 0], [2.5, -1]], [[0, 0], [-1.5, 1]], [[0, 0], [1, 0]], [[0, 0], [-2.5, 1]]])
    assert_same(student.choose_epochs(history, np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([0, 0, 1, 1])), 2)


@pytest.mark.question("choose_epochs")
def test_choose_epochs_at_the_mean(student):
    """With 2, 3 and 4 examples right, the second epoch equals the mean, and so reaches it."""
    history = np.array([[[0, 0], [1, 0]], [[0, 0], [-1.5, 1]], [[0, 0], [-2.5, 1]]])
    assert_same(student.choose_epochs(history, np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([0, 0, 1, 1])), 2)


@pytest.mark.question("majority_baseline")
def test_majority_baseline(student):
    """Gives the worked example's accuracy."""
    assert_same(student.majority_baseline(np.array([3, 7, 7, 7, 5]), np.array([3, 3, 3, 7])), 0.25)


@pytest.mark.question("mean_baseline")
def test_mean_baseline(student):
    """Gives the worked example's RMSE."""
    assert_same(student.mean_baseline(np.array([1.0, 2.0, 6.0]), np.array([2.0, 10.0])), 5.0)


@pytest.mark.question("accuracy_standard_error")
def test_accuracy_standard_error(student):
    """Gives the worked example's standard error."""
    assert_same(student.accuracy_standard_error(np.array([0, 2, 2, 1, 2]), np.array([0, 2, 2, 1, 0])), 0.17888544)
