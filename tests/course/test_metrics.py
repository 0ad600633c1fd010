"""Holds the reference for `metrics` against scikit-learn, SciPy and the KB8029 course book's figures."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics
from sklearn.model_selection import train_test_split

from tests.course.references import COURSE, load_reference

DATA = COURSE / "assignments/metrics/data"


@pytest.fixture(scope="module")
def reference():
    return load_reference("metrics")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(20))
def test_classification_agrees_with_scikit_learn(reference, seed):
    rng = np.random.default_rng(seed)
    n_classes = rng.integers(2, 6)
    y = rng.integers(n_classes, size=(2, rng.integers(1, 15)))
    labels = range(n_classes)
    assert_allclose(reference.confusion_matrix(*y, n_classes), metrics.confusion_matrix(*y, labels=labels))
    expected = metrics.precision_recall_fscore_support(*y, labels=labels, zero_division=0)[:3]
    assert_allclose(reference.precision_recall_f1(*y, n_classes), expected)
    assert reference.mcc(*y) == pytest.approx(metrics.matthews_corrcoef(*y))
    macro_f1 = metrics.f1_score(*y, labels=labels, average="macro", zero_division=0)
    assert reference.macro_f1(*y, n_classes) == pytest.approx(macro_f1)
    assert reference.per_class_mcc(*y, n_classes) == pytest.approx([metrics.matthews_corrcoef(*y == k) for k in labels])


@pytest.mark.parametrize("seed", range(20))
def test_ranking_and_regression_agree_with_scikit_learn(reference, seed):
    rng = np.random.default_rng(seed)
    y, scores = np.append([0, 1], rng.integers(2, size=20)), rng.normal(size=22).round(seed % 3)
    assert_allclose(reference.roc_curve(y, scores), metrics.roc_curve(y, scores, drop_intermediate=False)[:2])
    assert reference.auroc(y, scores) == pytest.approx(metrics.roc_auc_score(y, scores))
    values = rng.normal(3, size=(2, 9))
    assert reference.rmse(*values) == pytest.approx(metrics.root_mean_squared_error(*values))
    assert reference.pearson_r(*values) == pytest.approx(stats.pearsonr(*values).statistic)
    assert reference.r2(*values) == pytest.approx(metrics.r2_score(*values))


def test_published_pattern_figures(reference):
    table = np.loadtxt(DATA / "patterns.csv", delimiter=",", skiprows=1)
    y, scores = table[:, 0].astype(int), table[:, 10:]
    assert reference.confusion_matrix(y, scores.argmax(axis=1), 5).tolist() == [
        [36, 0, 0, 0, 4],
        [0, 38, 0, 0, 2],
        [0, 1, 39, 0, 0],
        [2, 2, 0, 36, 0],
        [1, 9, 0, 0, 30],
    ]
    assert round(reference.mcc(y, scores.argmax(axis=1)), 3) == 0.871
    assert round(reference.auroc((y == 4).astype(int), scores[:, 4]), 3) == 0.938
    assert round(reference.macro_f1(y, scores.argmax(axis=1), 5), 3) == 0.896
    assert reference.macro_auroc(y, scores) == pytest.approx(metrics.roc_auc_score(np.eye(5)[y], scores))
    assert round(reference.macro_auroc(y, scores), 3) == 0.960


def test_published_helix_figures(reference):
    chains = pd.read_csv(DATA / "helix-55.csv")
    helix = (chains.helix_residues / chains.length).to_numpy()
    share = (chains.sequence.str.count("[EMALKFQ]") / chains.sequence.str.len()).to_numpy()
    share_train, share_test, helix_train, helix_test = train_test_split(share, helix, test_size=0.25, random_state=0)
    fitted = np.polyval(np.polyfit(share_train, helix_train, 1), share_test)
    measures = reference.rmse, reference.pearson_r, reference.r2
    assert round(reference.pearson_r(helix, share), 2) == 0.71
    assert [round(measure(helix_test, fitted), 3) for measure in measures] == [0.159, 0.760, 0.526]
    assert [round(measure(helix_test, 2 * fitted + 0.3), 3) for measure in measures] == [0.639, 0.760, -6.670]
