"""The reference of `supervised` against scikit-learn, SciPy, brute force and the KB8029 book's figures."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor

from tests.course.patterns import pattern_sets
from tests.course.references import COURSE, load_reference

DATA = COURSE / "assignments" / "supervised" / "data"


@pytest.fixture(scope="module")
def reference():
    return load_reference("supervised")


@pytest.fixture(params=range(4))
def rng(request):
    return np.random.default_rng(request.param)


def test_least_squares_matches_scipy(reference, rng):
    x, y = rng.normal(2, 1, (2, 12))
    line = stats.linregress(x, y)
    assert reference.least_squares(x, y) == pytest.approx((line.intercept, line.slope))


def test_nearest_neighbour_matches_scikit_learn(reference, rng):
    known, targets, unknown = rng.normal(size=(30, 4)), rng.normal(size=30), rng.normal(size=(20, 4))
    expected = KNeighborsRegressor(1).fit(known, targets).predict(unknown)
    assert reference.nearest_neighbour(known, targets, unknown) == pytest.approx(expected)


def test_helix_figures(reference):
    chains = pd.read_csv(DATA / "helix-55.csv")
    helix = (chains.helix_residues / chains.length).to_numpy()
    formers = np.array([reference.residue_share(s, "EMALKFQ") for s in chains.sequence])
    shares = np.array([[reference.residue_share(s, a) for a in reference.AMINO_ACIDS] for s in chains.sequence])
    train, test = train_test_split(np.arange(55), test_size=0.25, random_state=0)

    def figures(predicted):
        rmse, r2 = metrics.root_mean_squared_error(helix[test], predicted), metrics.r2_score(helix[test], predicted)
        return np.round([rmse, stats.pearsonr(helix[test], predicted).statistic, r2], 3).tolist()

    intercept, slope = reference.least_squares(formers[train], helix[train])
    assert round(stats.pearsonr(formers, helix).statistic, 2) == 0.71
    assert figures(intercept + slope * formers[test]) == [0.159, 0.760, 0.526]
    assert figures(reference.nearest_neighbour(shares[train], helix[train], shares[test])) == [0.227, 0.545, 0.029]
    baseline = DummyRegressor().fit(formers[train], helix[train]).predict(formers[test])
    rmse = reference.mean_baseline(helix[train], helix[test])
    assert rmse == pytest.approx(metrics.root_mean_squared_error(helix[test], baseline))
    assert round(rmse, 3) == 0.234


def test_hydropathy_scale_is_the_published_one(reference):
    # In the paper's order, from the most hydrophobic down.
    published = [4.5, 4.2, 3.8, 2.8, 2.5, 1.9, 1.8, -0.4, -0.7, -0.8, -0.9, -1.3, -1.6, -3.2, *[-3.5] * 4, -3.9, -4.5]
    assert [reference.n_terminal_hydrophobicity(letter) for letter in "IVLFCMAGTSWYPHEQDNKR"] == published


def test_features_use_the_right_stretch_of_sequence(reference):
    features = reference.localisation_features(["I" * 24 + "X" + "K" * 15 + "R" * 10, "VR", ""])
    assert features == pytest.approx(np.array([[4.5 * 24 / 25, 0.5], [-0.15, 0.5], [0, 0]]))


def test_logistic_gradient_is_that_of_the_stated_loss(reference, rng):
    X, y, w = rng.normal(size=(15, 3)), np.arange(15) % 2, rng.normal(size=4)

    def loss(v):
        return metrics.log_loss(y, special.expit(v[0] + X @ v[1:])) + 0.7 / 2 * v[1:] @ v[1:]

    assert reference.logistic_gradient(X, y, w, 0.7) == pytest.approx(optimize.approx_fprime(w, loss), abs=1e-6)


def test_secreted_against_nuclear_matches_scikit_learn_and_the_figure(reference):
    proteins = pd.read_csv(DATA / "localisation-700.tsv", sep="\t")
    sequences = [s for place in ["Secreted", "Nucleus"] for s in proteins.sequence[proteins.location == place]]
    X, y = reference.localisation_features(sequences), np.repeat([1, 0], 140)
    train, test = train_test_split(np.arange(280), test_size=0.25, random_state=0, stratify=y)
    X = (X - X[train].mean(axis=0)) / X[train].std(axis=0)

    w = reference.fit_logistic(X[train], y[train], 1 / len(train), 1.0, 1000)
    probabilities = reference.logistic_probability(X[test], w)

    expected = LogisticRegression(tol=1e-10).fit(X[train], y[train]).predict_proba(X[test])[:, 1]
    assert probabilities == pytest.approx(expected, abs=1e-5)
    assert round(np.mean((probabilities > 0.5) == y[test]), 3) == 0.929


def test_single_location_recovers_what_a_comment_was_built_from(reference, rng):
    def one_of(*options):
        return options[rng.integers(len(options))]

    for _ in range(200):
        places = [one_of("Nucleus", "Cell membrane") for _ in range(rng.integers(4))]
        labels = [one_of("", "", "", "[Chain A, short]: ", "[Isoform 2]: ") for _ in places]
        statements = [
            label
            + place
            + one_of("", ", inner part")
            + one_of("", " {ECO:0000269|Ref.1, ECO:0000305}")
            + one_of(".", "; Lipid-anchor, GPI-anchor {ECO:0000255}.")
            for label, place in zip(labels, places, strict=True)
        ]
        note = one_of("", "Note=Isoform 1: secreted. Cytoplasm {ECO:0000305}.")
        comment = " ".join([one_of("", "SUBCELLULAR LOCATION:"), *statements, note])
        expected = places[0] if len(set(places)) == 1 and "[Isoform 2]: " not in labels else None
        assert reference.single_location(comment) == expected, comment


def test_balancing_the_books_classes_leaves_140_of_each(reference, rng):
    y = rng.permutation(np.repeat(np.arange(5), [424, 497, 140, 488, 338]))
    kept = reference.balance_classes(y, seed=1)
    assert Counter(y[kept]) == dict.fromkeys(range(5), 140)
    assert np.all(np.diff(kept) > 0)


def test_perceptron_epoch_matches_scikit_learn(reference, rng):
    X, y, W = rng.normal(size=(30, 4)), rng.permutation(30) % 3, rng.normal(size=(3, 5))
    oracle = Perceptron(eta0=0.3, max_iter=1, tol=None, shuffle=False)
    oracle.fit(X, y, coef_init=W[:, 1:].copy(), intercept_init=W[:, 0].copy())

    trained = reference.perceptron_epoch(W, X, y, 0.3)

    assert trained == pytest.approx(np.column_stack([oracle.intercept_, oracle.coef_]))
    assert reference.predict_class(trained, X).tolist() == oracle.predict(X).tolist()


def test_pattern_figures(reference):
    training, validation, (X, y) = pattern_sets()
    history = reference.train_perceptrons(*training, 5, 50)
    epochs = reference.choose_epochs(history, *validation)
    W = history[epochs - 1]
    predicted = reference.predict_class(W, X)

    assert epochs == 2
    assert metrics.confusion_matrix(y, predicted).tolist() == [
        [36, 0, 0, 0, 4],
        [0, 38, 0, 0, 2],
        [0, 1, 39, 0, 0],
        [2, 2, 0, 36, 0],
        [1, 9, 0, 0, 30],
    ]
    assert round(metrics.matthews_corrcoef(y, predicted), 3) == 0.871
    assert round(metrics.roc_auc_score(y == 4, X @ W[4, 1:]), 3) == 0.938


def test_majority_baseline_and_standard_error_match_the_libraries(reference, rng):
    a, b = rng.choice([-1, 4, 9], size=(2, 31))
    assert reference.majority_baseline(a, b) == pytest.approx(DummyClassifier().fit(a, a).score(b, b))
    assert reference.accuracy_standard_error(a, b) == pytest.approx(stats.sem(a == b, ddof=0))
