"""The reference of `networks` against SciPy, scikit-learn and the KB8029 book's figures."""

import numpy as np
import pytest
import torch
from scipy import special
from sklearn.calibration import calibration_curve
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from tests.course.patterns import pattern_sets
from tests.course.references import COURSE, load_reference

DATA = COURSE / "assignments" / "networks" / "data"


@pytest.fixture(scope="module")
def reference():
    return load_reference("networks")


def read(name):
    return np.loadtxt(DATA / name, delimiter=",", skiprows=1)


@pytest.mark.parametrize("scale", [1, 30, 400])
@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("sigmoid", special.expit),
        ("tanh", np.tanh),
        ("relu", lambda z: np.maximum(z, 0)),
        ("softmax", lambda z: special.softmax(z, axis=-1)),
    ],
)
def test_activations_match_scipy_and_numpy(reference, name, oracle, scale):
    z = np.random.default_rng(0).normal(0, scale, (2, 3, 4)).astype(np.float32)
    assert getattr(reference, name)(torch.tensor(z)).numpy() == pytest.approx(oracle(z.astype(float)), abs=1e-6)


def test_data_files_hold_what_the_supervised_assignment_computes():
    training, _, (X, y) = pattern_sets()
    W = load_reference("supervised").train_perceptrons(*training, 5, 2)[-1]
    assert read("perceptrons.csv") == pytest.approx(W, abs=1e-6)
    assert read("patterns-test.csv") == pytest.approx(np.column_stack([y, X]), abs=1e-6)


def test_pattern_figures(reference):
    model, table = reference.PatternClassifier(), read("patterns-test.csv")
    model.load_perceptrons(read("perceptrons.csv"))
    probabilities = reference.class_probabilities(model, torch.tensor(table[:, 1:]).float()).numpy()
    wrong = probabilities.argmax(axis=1) != table[:, 0]

    assert sum(parameter.numel() for parameter in model.parameters()) == 50
    assert 1 - wrong.mean() == pytest.approx(0.895)
    assert probabilities[wrong][0] == pytest.approx([0.059, 0.235, 0.050, 0.039, 0.618], abs=5e-4)
    confidences = [
        special.softmax(factor * np.log(probabilities), axis=1).max(axis=1).mean() for factor in (0.1, 1, 10)
    ]
    assert confidences == pytest.approx([0.25, 0.67, 0.97], abs=5e-3)


def test_localisation_network_trains_as_scikit_learn_does(reference):
    X, y = np.random.default_rng(0).normal(size=(10, 3000)), np.arange(10) % 5
    oracle = MLPClassifier([64], solver="sgd", momentum=0, alpha=0, learning_rate_init=0.01, random_state=0)
    oracle.partial_fit(-X, y, classes=range(5))  # only to make its weights
    model, inputs = reference.SubcellularLocalizationClassifier(dropout=0.0).double(), torch.tensor(X)

    def oracle_state():
        layers = zip(["hidden", "output"], oracle.coefs_, oracle.intercepts_, strict=True)
        return {
            f"{name}.{part}": torch.tensor(v) for name, A, b in layers for part, v in [("weight", A.T), ("bias", b)]
        }

    model.load_state_dict(oracle_state())
    assert sum(parameter.numel() for parameter in model.parameters()) == 192_389
    for _ in range(2):
        expected = oracle.predict_proba(X)
        assert reference.class_probabilities(model, inputs).numpy() == pytest.approx(expected)
        assert reference.training_step(model, inputs, torch.tensor(y), 0.01) == pytest.approx(log_loss(y, expected))
        oracle.partial_fit(X, y)
        for name, value in oracle_state().items():
            np.testing.assert_allclose(model.state_dict()[name], value, atol=1e-12)


def test_split_is_the_one_that_the_homology_assignment_builds():
    homology = load_reference("homology")
    groups = np.unique([row["cluster"] for row in homology.proteins], return_inverse=True)[1]
    accessions, parts = np.loadtxt(DATA / "homology-split.tsv", dtype=str, skiprows=1).T
    assert accessions.tolist() == homology.accessions
    for name, rows in zip(["train", "validation", "test"], homology.homology_split(homology.y, groups), strict=True):
        assert np.flatnonzero(parts == name).tolist() == rows.tolist()


@pytest.mark.parametrize("n_bins", [1, 4, 15])
def test_calibration_error_matches_scikit_learns_curve(reference, n_bins):
    rng = np.random.default_rng(n_bins)
    rows, y = rng.dirichlet([0.5] * 3, 60), rng.integers(3, size=60)
    accuracies, confidences = calibration_curve(rows.argmax(axis=1) == y, rows.max(axis=1), n_bins=n_bins)
    counts, _ = np.histogram(rows.max(axis=1), n_bins, (0, 1))
    expected = np.average(np.abs(accuracies - confidences), weights=counts[counts > 0])
    assert reference.calibration_error(torch.tensor(rows), torch.tensor(y), n_bins) == pytest.approx(expected)
