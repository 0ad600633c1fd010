import sys
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.svm import SVC

from autograder.testing import as_array, as_tuple, assert_same, probe

question, points = pytest.mark.question, pytest.mark.points

LETTERS = ["A", "T", "C", "G"]


def fresh(*arguments):
    """New arrays for each call, since a student's function may change them."""
    return [np.array(argument) if np.ndim(argument) else argument for argument in arguments]


def assert_agree(function, right_function, *arguments):
    assert_same(function(*fresh(*arguments)), right_function(*fresh(*arguments)), atol=1e-5)


def characters(*sequences):
    return np.array([list(sequence) for sequence in sequences])


@question("builddata")
class TestBuilddata:
    X = characters(
        "GATTACAGG?TAAGTCCATC",
        "CCTTTTCA?GTGACGTTAGC",
        "TGCAGCCTGCA?CTCAAGAA",
        "GATTACAGG?TAAGTCCATC",
        "AACGTACGTC?GGTACCATG",
    )
    Y = ["G", "A", "T", "C", "G"]

    def assert_part(self, student, reference, position, what):
        actual = as_tuple(student.builddata(*fresh(self.X, self.Y)), 2)
        assert_same(actual[position], reference.builddata(*fresh(self.X, self.Y))[position], what=what)

    @points(2)
    def test_candidates(self, student, reference):
        """The four candidates of a sequence are consecutive, in the order A, T, C, G."""
        self.assert_part(student, reference, 0, "XZ")

    def test_targets(self, student, reference):
        """T is +1 for the true letter, and -1 for the others."""
        self.assert_part(student, reference, 1, "T")

    def test_any_shape(self, student, reference):
        """Works for any number and length of sequences, with the gap at any position."""
        assert_agree(student.builddata, reference.builddata, characters("?CCA", "GTA?", "A?AA"), ["T", "C", "A"])
        assert_agree(student.builddata, reference.builddata, characters("?"), ["G"])

    def test_leaves_x_unchanged(self, student):
        """Builds the candidates without changing X."""
        X = self.X.copy()
        results = student.builddata(X, np.array(self.Y)), student.builddata(*fresh(self.X[::-1], self.Y))
        assert repr(results[0]) != repr(results[1]), "the result does not depend on X"
        assert_same(X, self.X, what="X after the call")


def relatives(seed, n, length, rate=0.2):
    """Sequences that differ from one ancestor here and there, so that they share words of many lengths."""
    ancestor = np.random.RandomState(length).choice(LETTERS, length)
    rng = np.random.RandomState(seed)
    return np.where(rng.rand(n, length) < rate, rng.choice(LETTERS, (n, length)), ancestor)


@question("degree_kernel")
class TestDegreeKernel:
    def test_single_letters(self, student, reference):
        """At degree 1, counts the positions that have the same letter."""
        assert_agree(student.degree_kernel, reference.degree_kernel, relatives(1, 5, 20), relatives(2, 5, 20), 1)

    @points(2)
    def test_words(self, student, reference):
        """At higher degrees, counts the equal words at equal positions, overlapping ones too."""
        for degree in (2, 3, 6):
            A, B = relatives(3, 6, 20), relatives(4, 6, 20)
            assert_agree(student.degree_kernel, reference.degree_kernel, A, B, degree)

    def test_any_shape(self, student, reference):
        """Has a row for each sequence of A and a column for each of B, whatever their number and length."""
        assert_agree(student.degree_kernel, reference.degree_kernel, relatives(5, 2, 9), relatives(6, 7, 9), 4)
        assert_agree(student.degree_kernel, reference.degree_kernel, relatives(7, 3, 31), relatives(8, 1, 31), 2)
        long = relatives(9, 2, 300)  # counts past 255
        assert_agree(student.degree_kernel, reference.degree_kernel, long, long[:1], 3)

    def test_whole_sequence(self, student, reference):
        """A word can be the whole sequence, and the order of its letters matters."""
        A, B = characters("ACGTAC", "CAGTAC", "TTTTTT"), characters("ACGTAC", "ACGTCA", "TTTTTT", "ACGTAG")
        assert_agree(student.degree_kernel, reference.degree_kernel, A, B, 6)


@pytest.fixture(scope="module")
def splice(reference, assignment_dir):
    """Candidates from the middle of real sequences: few and short enough for a kernel of plain loops."""
    X = characters(*(assignment_dir / "data/splice-test.txt").read_text().split()[:54])[:, 6:14]
    gaps = np.arange(len(X)), np.random.RandomState(0).randint(2, 6, len(X))
    Y = X[gaps]
    X[gaps] = "?"
    XZ, T = reference.builddata(X, Y)
    return SimpleNamespace(train=XZ[:120], test=XZ[120:], targets=T[:120])


@pytest.fixture(scope="module")
def best_letters(reference, splice):
    """By degree and then set: for each sequence, the letters that the solver's tolerance cannot tell from the best."""
    letters = {}
    for degree in (3, 4, 5, 6):
        kernels = [reference.degree_kernel(XZ, splice.train, degree) for XZ in (splice.train, splice.test)]
        svm = SVC(kernel="precomputed", C=1).fit(kernels[0], splice.targets)
        values = [svm.decision_function(kernel).reshape(-1, 4) for kernel in kernels]
        letters[degree] = [[np.compress(row > row.max() - 0.005, LETTERS).tolist() for row in part] for part in values]
    return letters


@question("predict")
class TestPredict:
    def assert_best(self, student, splice, best_letters, degree, positions):
        result = as_tuple(student.predict(*fresh(splice.train, splice.test, splice.targets, degree)), 2)
        for position in positions:
            name, allowed = ("Ptrain", "Ptest")[position], best_letters[degree][position]
            for n, letter in enumerate(as_array(result[position], (len(allowed),), what=name).tolist()):
                assert letter in allowed[n], f"{name}[{n}] is {letter!r}, expected {' or '.join(allowed[n])}"

    def test_training_letters(self, student, splice, best_letters):
        """Ptrain has the letter with the largest decision value for each training sequence."""
        self.assert_best(student, splice, best_letters, 3, [0])

    @points(2)
    def test_test_letters(self, student, splice, best_letters):
        """Ptest has the letter with the largest decision value for each test sequence."""
        self.assert_best(student, splice, best_letters, 3, [1])

    @points(2)
    def test_other_degrees(self, student, splice, best_letters):
        """Both are right at other degrees too."""
        for degree in (4, 5, 6):
            self.assert_best(student, splice, best_letters, degree, [0, 1])


@question("structured_kernel")
class TestStructuredKernel:
    def test_square(self, student, reference, rng):
        """Keeps the kernel's value where the classes are the same, and is 0 elsewhere."""
        K = rng.normal(size=(5, 5))
        assert_agree(student.structured_kernel, reference.structured_kernel, K, [2, 0, 1, 2, 0], [0, 0, 2, 1, 3])

    def test_rectangular(self, student, reference, rng):
        """Works for two sets of different sizes."""
        K = rng.normal(size=(4, 3))
        assert_agree(student.structured_kernel, reference.structured_kernel, K, [3, 1, 1, 0], [1, 3, 1])


@question("joint_features")
class TestJointFeatures:
    """Every map with the right inner products passes. The rows come from two calls, so both must use the same map."""

    def assert_kernel(self, student, rng, size, n_classes, *labels):
        features = [rng.normal(size=(len(y), size)) for y in labels]
        rows = [
            as_array(student.joint_features(*fresh(part, y, n_classes)), (len(y), n_classes * size))
            for part, y in zip(features, labels, strict=True)
        ]
        Phi, X, y = np.vstack(rows), np.vstack(features), np.concatenate(labels)
        assert_same(Phi @ Phi.T, X @ X.T * (y[:, None] == y), atol=1e-4, what="the rows' inner products")

    def test_inner_products(self, student, rng):
        """The inner product of two rows is that of their features if their classes are the same, and otherwise 0."""
        self.assert_kernel(student, rng, 4, 3, [1, 0, 2, 2, 1], [2, 1, 0])

    def test_absent_classes(self, student, rng):
        """The map stays the same when some classes do not occur."""
        self.assert_kernel(student, rng, 2, 5, [3, 1, 3], [0, 3, 4, 2])


@question("psi_products")
class TestPsiProducts:
    def assert_products(self, student, reference, rng, y, n_classes):
        features = rng.normal(size=(len(y), 6))
        assert_agree(student.psi_products, reference.psi_products, features @ features.T, y, n_classes)

    @points(2)
    def test_products(self, student, reference, rng):
        """G[n, a, m, b] is the inner product of the two vectors Psi."""
        self.assert_products(student, reference, rng, [2, 0, 1, 0], 3)

    def test_absent_classes(self, student, reference, rng):
        """Covers classes that no example has."""
        self.assert_products(student, reference, rng, [2, 0, 2], 4)


def score(x, w, y):
    return w @ np.append(x * y, 2 * y[:-1] * y[1:])


def misleading(length, decisive):
    """Neighbours are tied so strongly that all labels flip together. One position outvotes all the others."""
    rng = np.random.RandomState(length + decisive)
    couplings = rng.choice([-1, 1], length - 1) * rng.uniform(0.1, 0.2, length - 1) * length
    votes = rng.normal(0.1, 0.1, length)
    votes[decisive] = -0.25 * length
    weights = rng.uniform(0.5, 2, length)
    return votes * np.cumprod(np.append(1, np.sign(couplings))) / weights, np.append(weights, couplings)


@probe
def lines_run(student, x, w, most):
    """How many lines of the student's own code a call runs. Unlike a time, that is the same on every machine."""
    count, earlier = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal count
        count += event == "line"
        if count > most:
            raise SystemExit  # which an `except Exception` in the answer does not catch
        return trace if "viterbi" in frame.f_globals else None

    sys.settrace(trace)
    try:
        student.viterbi(x, w)
    except SystemExit:
        pass
    finally:
        sys.settrace(earlier)
    return count


@question("viterbi")
class TestViterbi:
    def assert_best(self, student, reference, x, w):
        x, w = np.array(x, dtype=float), np.array(w, dtype=float)
        y = as_array(student.viterbi(*fresh(x, w)), x.shape)
        assert set(y.tolist()) <= {-1, 1}, "every label should be -1 or +1"
        assert_same(score(x, w, y), score(x, w, reference.viterbi(x, w)), what="the output's score")

    @points(0.5)
    def test_positive_weights(self, student, reference):
        """Finds the best output of a short signal when the weights reward equal neighbours."""
        rng = np.random.RandomState(0)
        for length in [3, 4, 5, 6, 7, 8] * 2:
            weights = np.append(rng.uniform(0.5, 2, length), rng.uniform(0.1, 0.8, length - 1))
            self.assert_best(student, reference, rng.normal(size=length), weights)

    def test_any_weights(self, student, reference):
        """Finds the best output of a short signal for weights of either sign."""
        rng = np.random.RandomState(1)
        for length in [3, 4, 5, 6, 7, 8] * 2:
            self.assert_best(student, reference, rng.normal(0, 2, length), rng.normal(size=2 * length - 1))

    @points(0.5)
    def test_short_and_tied(self, student, reference):
        """Works for one or two positions, and gives one of the best outputs when several tie."""
        for x, w in [
            ([0.5], [-2]),
            ([-1.5], [-1]),
            ([1, -3], [1, 1, 1]),
            ([0, 0, 0, 0], [1, 1, 1, 1, -1, 1, -1]),
            ([1, -1], [1, 1, 2]),
            ([1, 2, 3], [0, 0, 0, 0, 0]),
        ]:
            self.assert_best(student, reference, x, w)

    def test_long(self, student, reference):
        """Finds the best output of a signal that is far too long to list all outputs."""
        rng = np.random.RandomState(2)
        for signal, coupling in [(2, 1), (1, 2), (1, 5)]:
            weights = np.append(rng.normal(size=70), rng.normal(0, coupling, 69))
            self.assert_best(student, reference, rng.normal(0, signal, 70), weights)

    def test_strong_couplings(self, student, reference):
        """Finds the best output when neighbours are tied so strongly that one position decides labels far away."""
        for decisive in (0, 35, 69):
            self.assert_best(student, reference, *misleading(70, decisive))

    @points(2)
    def test_linear_work(self, student, reference):
        """Finds the best output of a very long signal, with work that grows in proportion to its length."""
        rng = np.random.RandomState(3)
        x, weights, couplings = rng.normal(size=(3, 20))
        # The long signal repeats the short one, so that the code takes the same branches as often.
        short, long = ((np.tile(x, n), np.append(np.tile(weights, n), np.tile(couplings, n)[1:])) for n in (1, 5))
        allowed = 10 * lines_run(student, *short, most=2_000_000)
        assert allowed <= 20_000_000, "even a short signal takes millions of steps"
        assert lines_run(student, *long, most=allowed) <= allowed, "the work grows faster than the length"
        self.assert_best(student, reference, *misleading(100, 50))
        # The count cannot see work inside NumPy. Here a linear answer needs a fraction of a second, and a cubic one
        # minutes. The contract excuses a recursive answer from this length.
        with suppress(RecursionError):
            self.assert_best(student, reference, *misleading(4000, 2000))
