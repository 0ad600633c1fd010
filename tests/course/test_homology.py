"""Holds the reference for `homology` against scikit-learn and the KB8029 course book's figures."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from tests.course.references import COURSE, load_reference


@pytest.fixture(scope="module")
def reference():
    return load_reference("homology")


@pytest.fixture(scope="module")
def groups(reference):
    table = (COURSE / "assignments/homology/data/localisation-700-clusters.tsv").read_text()
    return reference.read_clusters(table, reference.accessions)


@pytest.fixture(scope="module")
def random_splits(reference):
    y, splits = reference.y, []
    for seed in range(10):
        train, rest = train_test_split(np.arange(700), test_size=0.30, stratify=y, random_state=seed)
        splits.append((train, train_test_split(rest, test_size=0.5, stratify=y[rest], random_state=seed)[0]))
    return splits


def test_one_hot_agrees_with_scikit_learn(reference):
    letters = [list((sequence + "-" * 150)[:150]) for sequence in reference.sequences]
    encoder = OneHotEncoder(categories=[list(reference.AMINO_ACIDS)] * 150, handle_unknown="ignore")
    assert_array_equal(reference.one_hot(reference.sequences), encoder.fit_transform(letters).toarray())


def test_clusters_agree_with_the_protein_table(reference, groups):
    assert_array_equal(groups, np.unique([row["cluster"] for row in reference.proteins], return_inverse=True)[1])
    sizes = np.bincount(groups)
    assert (len(sizes), np.sum(sizes > 1), sizes.max()) == (551, 75, 11)


def test_published_split(reference, groups):
    train, validation, test = reference.homology_split(reference.y, groups)
    assert (len(train), len(validation), len(test)) == (486, 105, 109)
    assert np.bincount(reference.y[train]).tolist() == [98, 98, 98, 94, 98]
    assert np.bincount(reference.y[test]).tolist() == [21, 21, 21, 25, 21]
    assert reference.leakage(groups, train, np.append(validation, test)) == 0


def test_published_leakage(reference, groups, random_splits):
    leaked = np.mean([reference.leakage(groups, *split) for split in random_splits])
    assert leaked == pytest.approx(329 / 1050)
    assert f"{leaked:.1%}" == "31.3%"


def test_accuracy_of_random_splits(reference, random_splits):
    X = sparse.csr_array(reference.one_hot(reference.sequences))
    with threadpool_limits(1):
        accuracies = [reference.held_out_accuracy(X, reference.y, *split) for split in random_splits]
    assert np.mean(accuracies) == pytest.approx(0.555, abs=0.003)


@pytest.mark.parametrize("seed", range(10))
def test_folds_have_the_class_counts_of_scikit_learns(reference, seed):
    rng = np.random.default_rng(seed)
    y, k = np.repeat(range(4), rng.integers(6, 20, size=4)), int(rng.integers(2, 7))
    folds = reference.stratified_folds(y, k, seed)
    expected = [np.bincount(y[held_out]) for _, held_out in StratifiedKFold(k).split(y, y)]
    assert_array_equal([np.bincount(y[folds == fold]) for fold in range(k)], expected)


def test_leakage_that_remains_at_50_percent_identity(reference, groups):
    groups_50 = np.unique([row["cluster_50"] for row in reference.proteins], return_inverse=True)[1]
    splits = [reference.homology_split(reference.y, groups_50, seed=seed) for seed in range(10)]
    leaked = np.mean([reference.leakage(groups, train, np.concatenate(rest)) for train, *rest in splits])
    assert (groups_50.max() + 1, f"{leaked:.1%}") == (665, "23.6%")
