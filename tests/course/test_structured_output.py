"""Holds the reference for `structured_output` against brute force and TU Berlin's published table."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.course.references import load_reference, outside_data

PUBLISHED = {
    1: (0.295, 0.281),
    2: (0.517, 0.530),
    3: (0.564, 0.516),
    4: (0.804, 0.499),
    5: (0.965, 0.492),
    6: (0.998, 0.487),
}


@pytest.fixture(scope="module")
def reference():
    return load_reference("structured_output")


@pytest.fixture(scope="module")
def berlin(reference, tmp_path_factory):
    """TU Berlin's own split, cut to the middle 20 letters and read by the notebook's loader."""
    sets = []
    for name, seed in [("train", 1234), ("test", 2345)]:
        lines = outside_data(f"check-only/splice-{name}-data.txt").read_text().split()
        path = tmp_path_factory.mktemp("splice") / name
        path.write_text("\n".join(line[20:40] for line in lines))
        sets += reference.load_sequences(path, seed)
    return sets


def accuracies(reference, Xtrain, Ytrain, Xtest, Ytest, degree):
    (XZtrain, Ttrain), (XZtest, _) = reference.builddata(Xtrain, Ytrain), reference.builddata(Xtest, Ytest)
    Ptrain, Ptest = reference.predict(XZtrain, XZtest, Ttrain, degree)
    return round(np.mean(Ptrain == Ytrain), 3), round(np.mean(Ptest == Ytest), 3)


def test_published_first_sequence(berlin):
    assert ("".join(berlin[0][0]), berlin[1][0]) == ("CAACGATCCAT?CATCCACA", "C")


@pytest.mark.parametrize("degree", PUBLISHED)
def test_published_accuracies(reference, berlin, degree):
    assert accuracies(reference, *berlin, degree) == PUBLISHED[degree]


def test_accuracy_on_the_shipped_data(reference):
    data = reference.Xtrain, reference.Ytrain, reference.Xtest, reference.Ytest
    assert accuracies(reference, *data, degree=4) == (0.796, 0.461)


@pytest.mark.parametrize("degree", range(1, 8))
def test_degree_kernel_counts_equal_substrings(reference, degree):
    A, B = np.split(np.random.default_rng(degree).choice(list("AT"), (11, 7), p=[0.8, 0.2]), [4])
    starts = range(8 - degree)
    expected = [[sum("".join(a[i : i + degree]) == "".join(b[i : i + degree]) for i in starts) for b in B] for a in A]
    assert reference.degree_kernel(A, B, degree).tolist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_kernels_are_inner_products_of_the_joint_features(reference, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(5, 3)), rng.integers(4, size=5)
    phi = reference.joint_features(X, y, 4)
    assert_allclose(phi, [np.kron(np.eye(4)[label], row) for row, label in zip(X, y, strict=True)])
    assert_allclose(reference.structured_kernel(X @ X.T, y, y), phi @ phi.T)
    psi = np.stack([phi - reference.joint_features(X, np.full(5, other), 4) for other in range(4)], axis=1)
    assert_allclose(reference.psi_products(X @ X.T, y, 4), np.inner(psi, psi), atol=1e-12)


def test_published_viterbi_example(reference):
    assert reference.viterbi(np.array([1.0, -1, 1]), np.ones(5)).tolist() == [1, 1, 1]


@pytest.mark.parametrize("seed", range(24))
def test_viterbi_agrees_with_brute_force(reference, seed):
    rng, length = np.random.default_rng(seed), seed % 8 + 1
    x, w = rng.normal(size=length), rng.normal(size=2 * length - 1)
    outputs = np.array(list(product([-1, 1], repeat=length)))
    scores = np.hstack([x * outputs, 2 * outputs[:, :-1] * outputs[:, 1:]]) @ w
    assert reference.viterbi(x, w).tolist() == outputs[scores.argmax()].tolist()
