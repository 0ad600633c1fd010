import csv
from contextlib import suppress
from copy import deepcopy
from itertools import combinations

import numpy as np
import pytest

from autograder.testing import as_array, as_number, assert_same

question, points = pytest.mark.question, pytest.mark.points

LETTERS = "ACDEFGHIKLMNPQRSTVWY"
TOLERANCE = {"rtol": 1e-4, "atol": 2e-5}  # room for float32


def assert_agree(function, model, *args, **kwargs):
    """Each side gets its own copy of the arguments, since most contracts allow changing them."""
    assert_same(function(*deepcopy(args), **kwargs), model(*deepcopy(args), **kwargs), **TOLERANCE)


def assert_keeps_arguments(function, *calls):
    """A wrong value is charged by other checks. Of wrong answers, only one that is constant fails here too."""
    results = set()
    for arguments in calls:
        copies = deepcopy(arguments)
        results.add(repr(function(*copies)))
        assert_same(copies, arguments, rtol=0, atol=0, what="the arguments after the call")
    assert len(results) > 1, "the result does not depend on the arguments"


def peptide(rng, length):
    return "".join(rng.choice(list(LETTERS), length))


def examples(rng, n, features, classes):
    """Off-centre features and labels in no order."""
    return rng.normal(0.3, 1, (n, features)), rng.permutation(np.arange(n) % classes)


@pytest.fixture(scope="module")
def sequences(assignment_dir):
    with (assignment_dir / "data" / "localisation-700.tsv").open(encoding="utf-8") as file:
        return [row["sequence"] for row in csv.DictReader(file, delimiter="\t")][5::100]


@question("residue_share")
class TestResidueShare:
    @points(2)
    def test_proteins(self, student, reference, sequences):
        """Counts every position that holds one of the residues, for one letter or several."""
        for sequence in sequences:
            for residues in ["L", "RK", "EMALKFQ"]:
                assert_agree(student.residue_share, reference.residue_share, sequence, residues)

    def test_odd_sequences(self, student, reference):
        """Unknown letters count towards the length, and an empty sequence gives 0."""
        for sequence in ["XXAGUAXC", "", "G", "WWW", "AAGGA"]:
            assert_agree(student.residue_share, reference.residue_share, sequence, "GA")


@question("least_squares")
class TestLeastSquares:
    def assert_line(self, student, reference, x, y):
        assert_same(student.least_squares(x.copy(), y.copy()), reference.least_squares(x, y), rtol=1e-4, atol=1e-4)

    def test_exact_line(self, student, reference):
        """Recovers the intercept and slope of points that lie on a line, be it flat or through only two points."""
        for x, y in [([1, 2, 5, 9], [-1, 2, 11, 23]), ([3, -1], [-2, 4]), ([2, 3, 7], [1.5, 1.5, 1.5])]:
            self.assert_line(student, reference, np.array(x, float), np.array(y, float))

    @points(3)
    @pytest.mark.parametrize("slope", [1.7, -0.6], ids=["rising", "falling"])
    def test_noisy_line(self, student, reference, rng, slope):
        """Minimises the squared error in y for noisy points, some with equal x."""
        x = rng.permutation(np.append(rng.uniform(0, 1, 9), [0.9, 0.9, 0.1]))
        self.assert_line(student, reference, x, 2 + slope * x + rng.normal(0, 0.5, len(x)))


@question("nearest_neighbour")
class TestNearestNeighbour:
    def assert_nearest(self, student, X_train, y_train, X_test):
        predicted = as_array(student.nearest_neighbour(X_train.copy(), y_train.copy(), X_test.copy()), (len(X_test),))
        for row, target in zip(X_test, predicted, strict=True):
            distances = np.linalg.norm(X_train - row, axis=1)
            assert np.isclose(y_train[distances <= distances.min() * (1 + 1e-4)], target, **TOLERANCE).any()

    @points(3)
    @pytest.mark.parametrize("scale", [0.05, 40], ids=["small features", "large features"])
    def test_euclidean(self, student, rng, scale):
        """Takes the target of the nearest training row, by Euclidean distance on the features as given."""
        X = rng.normal(size=(75, 5)) * [1, 2, 1, 3, 1] * scale
        self.assert_nearest(student, X[:25], rng.normal(size=25), X[25:])

    def test_equal_rows_and_ties(self, student, rng):
        """A row that is in the training set gets its own target, and a tie gets the target of one tied row."""
        X_train = np.array([[1.0, 1.0], [5.0, 1.0], [1.0, 7.0], [9.0, 9.0], [9.0, 9.0]])
        X_test = np.vstack([X_train[::-1], [[3, 1], [1, 4], [3, 4]]])
        self.assert_nearest(student, X_train, rng.normal(size=5), X_test)

    def test_smallest_shapes(self, student, rng):
        """Works with one training row, one test row or one feature."""
        for n, m, features in [(1, 3, 2), (6, 1, 3), (6, 6, 1)]:
            X = rng.normal(size=(n + m, features))
            self.assert_nearest(student, X[:n], rng.normal(size=n), X[n:])


@question("n_terminal_hydrophobicity")
class TestHydrophobicity:
    def test_default_window(self, student, reference, sequences):
        """Averages the first 25 residues by default."""
        for sequence in sequences:
            assert_agree(student.n_terminal_hydrophobicity, reference.n_terminal_hydrophobicity, sequence)

    def test_other_windows(self, student, reference, rng):
        """Averages the first `window` residues, whichever amino acids they are."""
        sequence = "".join(rng.permutation(list(LETTERS))) + peptide(rng, 30)
        for window in [1, 7, 20, 40]:
            assert_agree(student.n_terminal_hydrophobicity, reference.n_terminal_hydrophobicity, sequence, window)

    def test_short_sequences(self, student, reference):
        """A sequence shorter than the window is averaged over its own length, and an empty one gives 0."""
        for sequence in ["MVILLAFW", "D", ""]:
            assert_agree(student.n_terminal_hydrophobicity, reference.n_terminal_hydrophobicity, sequence)

    def test_unknown_letters(self, student, reference):
        """A letter outside the table has the value 0 and still takes up a position."""
        for sequence in ["IXVUBLDDDD", "XXXXXXXX", "ZFOFFFKK"]:
            assert_agree(student.n_terminal_hydrophobicity, reference.n_terminal_hydrophobicity, sequence, 6)


@question("localisation_features")
class TestFeatures:
    @points(2)
    def test_proteins(self, student, reference, sequences):
        """Each row holds the N-terminal hydrophobicity, then the share of K and R in the whole sequence."""
        assert_agree(student.localisation_features, reference.localisation_features, sequences)

    def test_odd_lists(self, student, reference):
        """Short, empty and repeated sequences keep their rows, and a single sequence gives a matrix too."""
        for sequences in [["VKXRH", "", "GW", "VKXRH"], ["PKKKRKV"]]:
            assert_agree(student.localisation_features, reference.localisation_features, sequences)


@question("logistic_probability")
class TestLogisticProbability:
    @points(2)
    def test_formula(self, student, reference, rng):
        """Follows the formula, with the bias first, for any number of rows and features."""
        for n, features in [(9, 2), (4, 4), (1, 3), (5, 1)]:
            X, w = rng.normal(size=(n, features)), rng.normal(size=features + 1)
            assert_agree(student.logistic_probability, reference.logistic_probability, X, w)

    @points(0.5)
    def test_large_scores(self, student, reference):
        """Is right for scores far from 0."""
        X, w = np.array([[-20.0], [-4.0], [0.25], [3.0], [22.0]]), np.array([0.5, 2.0])
        assert_agree(student.logistic_probability, reference.logistic_probability, X, w)

    @points(0.5)
    def test_arguments(self, student, rng):
        """Computes a result from its arguments, and leaves them unchanged."""
        calls = [(rng.normal(size=(4, 3)), rng.normal(size=4)) for _ in range(2)]
        assert_keeps_arguments(student.logistic_probability, *calls)


@question("logistic_gradient")
class TestLogisticGradient:
    @points(2)
    def test_without_penalty(self, student, reference, rng):
        """Without a penalty, gives the gradient of the mean cross-entropy, bias first."""
        for n, features in [(9, 2), (4, 4), (1, 3), (5, 1)]:
            X, y = examples(rng, n, features, 2)
            w = rng.normal(size=features + 1)
            assert_agree(student.logistic_gradient, reference.logistic_gradient, X, y, w, 0.0)

    @points(2)
    def test_with_penalty(self, student, reference, rng):
        """The penalty acts on every weight but the bias."""
        X, y = examples(rng, 7, 3, 2)
        for penalty in [0.3, 2.0]:
            w = np.array([0.8, -1.1, 0.4, 0.6])
            assert_agree(student.logistic_gradient, reference.logistic_gradient, X, y, w, penalty)

    def test_arguments(self, student, rng):
        """Computes a result from its arguments, and leaves them unchanged."""
        calls = [(*examples(rng, 7, 2, 2), rng.normal(size=3), 0.5) for _ in range(2)]
        assert_keeps_arguments(student.logistic_gradient, *calls)


@question("fit_logistic")
class TestFitLogistic:
    @points(1.5)
    def test_few_steps(self, student, reference, rng):
        """Starts from zero and takes exactly the given number of steps, at the given learning rate."""
        for features, learning_rate, steps in [(3, 0.7, 1), (1, 0.3, 2), (2, 0.4, 5)]:
            X, y = examples(rng, 9, features, 2)
            assert_agree(student.fit_logistic, reference.fit_logistic, X, y, 0.0, learning_rate, steps)

    @points(1.5)
    def test_with_penalty(self, student, reference, rng):
        """Descends the penalised loss, over a short run and a longer one."""
        X, y = examples(rng, 11, 2, 2)
        for penalty, steps in [(0.6, 4), (0.02, 40)]:
            assert_agree(student.fit_logistic, reference.fit_logistic, X + y[:, None], y, penalty, 0.25, steps)

    def test_every_step(self, student, reference):
        """Takes every step, even when all examples are already right, the loss rises or the gradient is tiny."""
        X, y = np.array([[-2.0, 1.0], [3.0, 0.5], [-1.0, -3.0], [1.5, 2.0]]), np.array([0, 1, 0, 1])

        def assert_weights(*settings):
            w = student.fit_logistic(X.copy(), y.copy(), *settings)
            assert_same(w, reference.fit_logistic(X, y, *settings), rtol=1e-3, atol=1e-3)

        assert_weights(1.0, 1.9, 4)  # each step overshoots
        try:
            assert_weights(0.0, 0.5, 1100)
        except RecursionError:  # one call for each step is right, but Python allows no such depth
            assert_weights(0.0, 0.5, 200)
        # In tiny units every step is tiny, and yet each adds as much to the weights as the first.
        for unit in [1e-5, 1e-13] if self.has_exact_gradient(student, reference, 1e-13 * X, y) else [1e-5]:
            arguments = unit * X, y, 0.0, 0.01, 20
            w = as_array(student.fit_logistic(*deepcopy(arguments)), (3,))
            assert_same(w[1:] / unit, reference.fit_logistic(*arguments)[1:] / unit, rtol=0.02, what="rescaled weights")

    def has_exact_gradient(self, student, reference, X, y):
        """A gradient from finite differences is a right answer to the last question, but cannot see a tiny slope."""
        with suppress(Exception):
            gradient = as_array(student.logistic_gradient(X.copy(), y.copy(), np.zeros(3), 0.0), (3,))
            return np.allclose(gradient[1:], reference.logistic_gradient(X, y, np.zeros(3), 0.0)[1:], rtol=0.01, atol=0)
        return False


@question("single_location")
class TestSingleLocation:
    """Each check holds comments to keep and comments to reject, so that no constant answer earns a point."""

    def assert_locations(self, student, reference, *comments):
        for comment in comments:
            assert_same(student.single_location(comment), reference.single_location(comment), what=repr(comment))

    def test_plain(self, student, reference):
        """Keeps a comment whose statements all name one location, and rejects any other."""
        self.assert_locations(
            student,
            reference,
            "Secreted.",
            "Golgi apparatus",
            "Endoplasmic reticulum-Golgi intermediate compartment.",
            "Lysosome. Lysosome. Lysosome.",
            "Peroxisome. Mitochondrion.",
            "Cytoplasm. Secreted",
            "Lysosome. Endosome. Lysosome.",
            "Lysosome. Lysosome. Endosome.",
            "Cell membrane. Cell junction.",
            "Mitochondrion. Mitochondrion matrix.",
        )

    @points(2)
    def test_first_terms(self, student, reference):
        """Compares statements by what comes before their first comma or semicolon."""
        self.assert_locations(
            student,
            reference,
            "Cytoplasm, cytosol. Cytoplasm, cytoskeleton, spindle. Cytoplasm.",
            "Membrane; Lipid-anchor, GPI-anchor. Membrane; Single-pass type I membrane protein.",
            "Cell projection, cilium membrane; Multi-pass membrane protein; Cytoplasmic side.",
            "Nucleus, nucleoplasm. Cytoplasm, cytosol.",
            "Cell membrane; Lipid-anchor. Endosome membrane; Lipid-anchor.",
        )

    def test_evidence(self, student, reference):
        """Drops each evidence tag, whatever it holds, and nothing between two tags."""
        self.assert_locations(
            student,
            reference,
            "Secreted {ECO:0000250}.",
            "Mitochondrion {ECO:0000269|PubMed:1000001, ECO:0000269|Ref.4}. Mitochondrion {ECO:0000305}.",
            "Cell membrane {ECO:0000255}; Multi-pass membrane protein {ECO:0000255}.",
            "Cytoplasm {ECO:0000250|UniProtKB:P00001}. Nucleus {ECO:0000305}.",
            "Peroxisome {ECO:0000305}. Lysosome. Peroxisome {ECO:0000305}.",
        )

    def test_notes(self, student, reference):
        """Drops everything from the first note on."""
        self.assert_locations(
            student,
            reference,
            "Cytoplasm. Note=Moves to the nucleus under stress. Leaves it again, slowly. {ECO:0000250}.",
            "Secreted. Note=Stored in granules. Lysosome. Note=In some cells.",
            "Nucleus. Chromosome. Note=Binds chromatin.",
            "[Notexin-like chain]: Secreted. Note=Cleaved.",
        )

    def test_labels(self, student, reference):
        """Drops the labels at the start of each statement."""
        self.assert_locations(
            student,
            reference,
            "SUBCELLULAR LOCATION: Mitochondrion.",
            "SUBCELLULAR LOCATION: [Mature peptide]: Secreted, extracellular space.",
            "SUBCELLULAR LOCATION: Secreted. [Receptor B, soluble form]: Secreted.",
            "SUBCELLULAR LOCATION: Cell membrane. [Shed domain]: Secreted.",
            "[Light chain]: Lysosome {ECO:0000305}. [Heavy chain]: Lysosome {ECO:0000305}.",
        )

    def test_isoforms(self, student, reference):
        """Rejects a comment that mentions an isoform, in upper or lower case, unless only its note does."""
        self.assert_locations(
            student,
            reference,
            "[Isoform 1]: Cytoplasm. [Isoform 3]: Cytoplasm.",
            "Nucleus. [Short isoform]: Nucleus.",
            "ISOFORM B: Secreted.",
            "Nucleus. Note=Isoform 2 is also found in speckles, unlike isoform 1.",
        )

    def test_no_location(self, student, reference):
        """Ignores blank statements, and rejects a comment that has no other."""
        self.assert_locations(
            student,
            reference,
            "",
            "Note=Found in many tissues.",
            "SUBCELLULAR LOCATION: Note=Moves about during the cell cycle.",
            "Nucleus. [Cleaved form]: Note=Soon degraded.",
            " Endosome.  ",
        )


@question("balance_classes")
class TestBalanceClasses:
    def balanced(self, student, y, *seed):
        """The student's indices, once they are known to be a balanced sample."""
        kept = as_array(student.balance_classes(y.copy(), *seed), (None,))
        classes, sizes = np.unique(y, return_counts=True)
        assert kept.dtype.kind in "iu", "the indices are not integers"
        assert kept.min() >= 0 and len(set(kept)) == len(kept), "an index is negative or repeated"
        assert_same(np.sort(y[kept]), np.repeat(classes, sizes.min()), what="labels kept")
        return kept.tolist()

    @points(2)
    @pytest.mark.parametrize(
        "labels", [[4, -1, 9, 0], ["Nucleus", "Secreted", "Golgi", "ER"]], ids=["integers", "text"]
    )
    def test_sizes(self, student, rng, labels):
        """Keeps as many of each class as the smallest has, and no example twice."""
        for sizes in [[9, 14, 6, 7], [3, 3, 3, 3], [1, 4, 0, 2], [0, 5, 0, 0]]:
            self.balanced(student, rng.permutation(np.repeat(labels, sizes)), 3)

    def test_ascending(self, student, rng):
        """The indices are in ascending order."""
        kept = self.balanced(student, rng.permutation(np.repeat([0, 1, 2], [12, 7, 9])), 5)
        assert kept == sorted(kept)

    def test_repeatable(self, student, rng):
        """The same seed gives the same sample, the default seed 0 included, and another seed gives another."""
        y = rng.permutation(np.repeat([0, 1, 2], [40, 10, 30]))
        first, other = self.balanced(student, y, 0), self.balanced(student, y, 1)
        assert first != other
        assert self.balanced(student, y) == first
        assert self.balanced(student, y, 1) == other

    def test_random(self, student):
        """Over many seeds, every choice of members of a class turns up."""
        y = np.array([1, 0, 1, 2, 0, 1, 2, 1, 2])
        samples = [set(self.balanced(student, y, seed)) for seed in range(120)]  # a right answer fails 2 times in 10⁹
        for label in [1, 2]:
            for pair in combinations(np.flatnonzero(y == label), 2):
                assert any(sample.issuperset(pair) for sample in samples)


@question("predict_class")
class TestPredictClass:
    @points(2)
    def test_highest_score(self, student, reference, rng):
        """Picks the class with the highest score, bias included, for any number of rows, features and classes."""
        for n, features, classes in [(40, 3, 5), (4, 3, 4), (1, 2, 3), (20, 1, 2)]:
            W, X = rng.normal(size=(classes, features + 1)), rng.normal(size=(n, features))
            assert_agree(student.predict_class, reference.predict_class, W, X)

    @points(0.5)
    def test_negative_scores_and_ties(self, student):
        """Picks a highest score where all are negative, large or tied."""
        W = np.array([[-9.0, 0.0, 0.0], [-3.0, 1.0, 0.0], [-2.0, 0.0, 1.0]])
        X = np.array([[2.0, 0.0], [-1.0, 1.0], [-8.0, -8.0], [5.0, 4.0], [60.0, 70.0]])
        assert as_array(student.predict_class(W, X)).tolist() in ([1, 2, 0, 1, 2], [1, 2, 0, 2, 2])

    @points(0.5)
    def test_arguments(self, student, rng):
        """Computes a result from its arguments, and leaves them unchanged."""
        calls = [(rng.normal(size=(4, 4)), rng.normal(size=(40, 3))) for _ in range(2)]
        assert_keeps_arguments(student.predict_class, *calls)


@question("perceptron_epoch")
class TestPerceptronEpoch:
    @points(2)
    def test_one_example(self, student, reference, rng):
        """On one example, exactly those perceptrons move whose score has the wrong sign."""
        for label in [0, 1, 2, 3] * 3:
            W, X = rng.normal(size=(4, 4)), rng.normal(size=(1, 3))
            assert_agree(student.perceptron_epoch, reference.perceptron_epoch, W, X, np.array([label]), 0.3)

    @points(2)
    def test_many_examples(self, student, reference, rng):
        """Visits the examples in order, and updates after each."""
        for features, classes, learning_rate in [(4, 3, 0.4), (2, 2, 0.05)]:
            X, y = examples(rng, 15, features, classes)
            W = rng.normal(0, 0.3, (classes, features + 1))
            assert_agree(student.perceptron_epoch, reference.perceptron_epoch, W, X, y, learning_rate)

    def test_zero_score(self, student, reference):
        """A score of exactly 0 is a mistake, for either target."""
        X, y = np.array([[1.0, -2.0], [3.0, 2.0], [0.5, 4.0]]), np.array([2, 0, 1])
        assert_agree(student.perceptron_epoch, reference.perceptron_epoch, np.zeros((3, 3)), X, y, 0.25)

    def test_arguments(self, student, rng):
        """Computes a result from its arguments, and leaves them unchanged."""
        calls = [(rng.normal(size=(3, 3)), *examples(rng, 10, 2, 3), 0.2) for _ in range(2)]
        assert_keeps_arguments(student.perceptron_epoch, *calls)


@question("train_perceptrons")
class TestTrainPerceptrons:
    @points(2)
    def test_first_epoch(self, student, reference, rng):
        """Draws the starting weights, then a permutation, and returns the weights after the first epoch."""
        X, y = examples(rng, 15, 4, 3)
        assert_agree(student.train_perceptrons, reference.train_perceptrons, X, y, 3, 1)

    @points(2)
    def test_history(self, student, reference, rng):
        """Shuffles the original rows anew for each epoch, and keeps the weights after each."""
        X, y = examples(rng, 12, 2, 4)
        assert_agree(student.train_perceptrons, reference.train_perceptrons, X, y, 4, 4)

    def test_settings(self, student, reference, rng):
        """Follows the learning rate, the seed and `n_classes`, and runs every epoch even with nothing left to learn."""
        X, y = examples(rng, 8, 3, 2)
        X[:, 0] += 12 * y - 6
        assert_agree(student.train_perceptrons, reference.train_perceptrons, X, y, 3, 6, learning_rate=0.35, seed=11)


@question("choose_epochs")
class TestChooseEpochs:
    def assert_choices(self, student, reference, rng, *runs):
        """A run lists how many of 8 examples are right after each epoch. Eighths are exact in floating point."""
        for run in runs:
            y = rng.permutation([0, 0, 0, 0, 0, 1, 1, 2])
            bias = np.array([[3.0], [-3.0], [0.0]])
            history = []
            for right in run:
                predicted = np.where(rng.permutation(8) < right, y, (y + 1) % 3)
                # Example i has only feature i, so column i of the weights sets its scores.
                history.append(np.hstack([bias, np.eye(3)[predicted].T - bias]))
            assert_agree(student.choose_epochs, reference.choose_epochs, np.array(history), np.eye(8), y)

    @points(2)
    def test_first_above_mean(self, student, reference, rng):
        """Counts the epochs up to the first whose accuracy reaches the mean over all epochs."""
        runs = [0, 1, 5, 4, 7, 7, 8, 7], [3, 3, 4, 7, 8, 3, 3], [0, 5, 6, 7, 7, 7], [4, 5, 3, 5, 6, 8, 8, 8, 8]
        self.assert_choices(student, reference, rng, *runs)

    def test_equal_to_mean(self, student, reference, rng):
        """An accuracy equal to the mean reaches it."""
        self.assert_choices(student, reference, rng, [3, 2, 5, 8, 7, 5, 4, 6], [6, 6, 6, 6], [2, 4, 7, 3])

    def test_ends(self, student, reference, rng):
        """The answer can be the first epoch, the last or the only one."""
        self.assert_choices(student, reference, rng, [6, 1, 2, 8], [2, 1, 2, 2, 7], [3])


@question("majority_baseline")
class TestMajorityBaseline:
    def test_training_majority(self, student, reference):
        """Finds the most frequent label in the training set, and scores it on the test set."""
        for y_train, y_test in [([0, 2, 1, 1, 2, 1], [2, 1, 2, 0, 2, 1, 2]), ([0, 0, 1], [1, 1])]:
            assert_agree(student.majority_baseline, reference.majority_baseline, np.array(y_train), np.array(y_test))

    def test_any_labels(self, student, reference):
        """Labels may be negative or strings, and a tie gives the accuracy of one of the tied labels."""
        for y_train, y_test in [([9, -1, 4, -1], [-1, 4, 4]), (["ER", "Golgi", "Golgi"], ["Golgi"] * 4 + ["Nucleus"])]:
            assert_agree(student.majority_baseline, reference.majority_baseline, np.array(y_train), np.array(y_test))
        tied = student.majority_baseline(np.array([5, 8, 2, 8, 5]), np.array([5, 8, 8, 2, 2, 2, 2, 2]))
        assert as_number(tied) in (1 / 8, 2 / 8)


@question("mean_baseline")
@points(2)
@pytest.mark.parametrize("sizes", [(9, 5), (4, 1)], ids=["several targets", "one test target"])
def test_mean_baseline(student, reference, rng, sizes):
    """Gives the RMSE on the test targets of the mean of the training targets."""
    for unit in (1, 0.1, 0.01):  # small ones show rounding
        y_train, y_test = unit * rng.exponential(2, sizes[0]), unit * rng.normal(-3, 1, sizes[1])
        assert_agree(student.mean_baseline, reference.mean_baseline, y_train, y_test)


@question("accuracy_standard_error")
class TestStandardError:
    def assert_error(self, student, reference, rng, n, classes, wrong):
        y_true = rng.permutation(n) % classes
        y_pred = np.where(rng.permutation(n) < wrong, (y_true + 1) % classes, y_true)
        assert_agree(student.accuracy_standard_error, reference.accuracy_standard_error, y_true, y_pred)

    def test_two_classes(self, student, reference, rng):
        """Follows the formula for two classes, and is 0 if every prediction is right."""
        self.assert_error(student, reference, rng, 30, 2, wrong=7)
        self.assert_error(student, reference, rng, 6, 2, wrong=0)

    def test_several_classes(self, student, reference, rng):
        """Follows the formula for more than two classes."""
        self.assert_error(student, reference, rng, 45, 5, wrong=28)
