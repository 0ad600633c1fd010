import numpy as np
import pytest

from autograder.testing import as_array, as_tuple, assert_same, assert_same_partition

question, points = pytest.mark.question, pytest.mark.points


def fresh(*arrays):
    """New arrays for each call, since a student's function may change them."""
    return [np.array(array) for array in arrays]


@question("one_hot")
class TestOneHot:
    def test_layout(self, student, reference):
        """Each position has its own block of 20, in the order of AMINO_ACIDS."""
        sequences = ["MKWVTFISLYCAQGHPNRDE", "YYEDRNPHGQACLSIFTVWK", "AAAAAAAAAACCCCCCCCCC"]
        assert_same(student.one_hot(list(sequences), 20), reference.one_hot(sequences, 20))

    def test_cuts_and_pads(self, student, reference):
        """Long sequences are cut at the end, and short or empty ones are padded with zeros."""
        sequences = ["MSTNPKPQRK", "", "MKV", "GSHMLE"]
        assert_same(student.one_hot(list(sequences), 6), reference.one_hot(sequences, 6))
        assert_same(student.one_hot(["WY"], 4), reference.one_hot(["WY"], 4))

    def test_unknown_letters(self, student, reference):
        """A letter that is not in AMINO_ACIDS keeps its position, with a block of zeros."""
        sequences = ["MXKUA", "BZYAX"]
        assert_same(student.one_hot(list(sequences), 5), reference.one_hot(sequences, 5))

    def test_default_length(self, student, reference):
        """Encodes the first 150 positions unless told otherwise."""
        assert_same(student.one_hot(["MKLVAGE" * 23]), reference.one_hot(["MKLVAGE" * 23]))


def table_of(lines, end="\n"):
    return "\n".join(["representative\tmember", *(line.replace(" ", "\t") for line in lines)]) + end


@question("read_clusters")
class TestReadClusters:
    LINES = ["Q9Y2 Q9Y2", "Q9Y2 A0A0B4", "Q9Y2 P51", "O14 O14", "P6 P6", "P6 Q13", "P100 P100", "P100 O75"]
    ACCESSIONS = ["P51", "Q13", "O14", "Q9Y2", "O75", "P6", "A0A0B4", "P100"]

    def both(self, student, reference, table, accessions):
        return student.read_clusters(table, list(accessions)), reference.read_clusters(table, accessions)

    @points(2)
    def test_groups_the_members(self, student, reference):
        """Proteins with the same representative share a number, in the order of `accessions`."""
        assert_same_partition(*self.both(student, reference, table_of(self.LINES), self.ACCESSIONS))

    def test_numbers_by_sorted_representative(self, student, reference):
        """Clusters are numbered from 0, in the sorted order of their representatives."""
        assert_same(*self.both(student, reference, table_of(self.LINES), self.ACCESSIONS))

    def test_any_order_of_lines(self, student, reference):
        """Lines may come in any order, and the last needs no newline."""
        table = table_of(["Q8 P31", "O43 P07", "Q8 Q8", "P2 P2", "O43 O43", "Q8 O60"], end="")
        assert_same_partition(*self.both(student, reference, table, ["O43", "O60", "P07", "P2", "P31", "Q8"]))


@question("leakage")
class TestLeakage:
    GROUPS = [40, 8, 40, 15, 8, 40, 23, 15, 0, 99, 40, 23, 0, 61, 8, 61]

    def assert_agree(self, student, reference, train, held_out):
        arguments = self.GROUPS, train, held_out
        assert_same(student.leakage(*fresh(*arguments)), reference.leakage(*fresh(*arguments)))

    @points(2)
    def test_counts_proteins(self, student, reference):
        """Each held-out protein with a homolog in training counts once."""
        self.assert_agree(student, reference, [14, 0, 1, 9, 8, 13, 15], [2, 3, 4, 5, 6, 7, 10, 11, 12])
        # On few or closely spaced labels, NumPy's set routines forgive a wrong `assume_unique`.
        groups = 1000 * np.random.RandomState(0).randint(70, size=120)
        arguments = groups, np.arange(60), np.arange(60, 120)
        assert_same(student.leakage(*fresh(*arguments)), reference.leakage(*fresh(*arguments)))

    def test_only_training_counts(self, student, reference):
        """Homologs outside the training set do not count, and the share can be 0 or 1."""
        self.assert_agree(student, reference, [9, 3], [7, 2, 0, 6, 1])
        self.assert_agree(student, reference, [0, 2], [1, 4, 8])
        self.assert_agree(student, reference, [8], [12])


def blobs(seed, n_classes, n):
    """Classes that overlap, with features on such different scales that rescaling them changes the model."""
    rng = np.random.RandomState(seed)
    y = rng.choice(n_classes, n, p=np.arange(1, n_classes + 1) / sum(range(n_classes + 1)))
    X = (rng.normal(size=(n_classes, 6))[y] + rng.normal(size=(n, 6))) * [1, 0.5, 0.3, 0.1, 0.05, 0.02]
    return X, y, rng.permutation(n)


@question("held_out_accuracy")
class TestHeldOutAccuracy:
    def assert_agree(self, student, reference, *arguments):
        assert_same(student.held_out_accuracy(*fresh(*arguments)), reference.held_out_accuracy(*fresh(*arguments)))

    @points(2)
    def test_several_classes(self, student, reference):
        """Fits the baseline to the training rows, and scores it on the held-out rows."""
        X, y, order = blobs(1, n_classes=4, n=140)
        self.assert_agree(student, reference, X, y, order[:43], order[43:])

    def test_unused_rows(self, student, reference):
        """Rows that are in neither set play no part."""
        X, y, order = blobs(2, n_classes=2, n=150)
        y[order[90:]] = 0
        self.assert_agree(student, reference, X, y, order[:29], order[29:90])


@question("stratified_folds")
class TestStratifiedFolds:
    CASES = [([20, 15, 10], 5), ([13, 9, 6, 1, 2], 4), ([7, 7, 7, 7], 3), ([3, 4], 2), ([3, 3], 6)]

    def counts(self, student):
        """For each case, how many of each class (rows) are in each fold (columns)."""
        for seed, (class_sizes, k) in enumerate(self.CASES):
            y = np.random.RandomState(99).permutation(np.repeat(range(len(class_sizes)), class_sizes))
            folds = as_array(student.stratified_folds(y.copy(), k, seed), y.shape)
            assert set(folds.tolist()) <= set(range(k)), f"folds should be numbered from 0 to {k - 1}"
            yield np.array([np.bincount(folds[y == c].astype(int), minlength=k) for c in range(len(class_sizes))])

    @points(2)
    def test_spreads_each_class(self, student):
        """For each class, the counts in any two folds differ by at most 1."""
        for counts in self.counts(student):
            assert np.ptp(counts, axis=1).max() <= 1, f"counts by class and fold: {counts.tolist()}"

    def test_equal_sizes(self, student):
        """The sizes of any two folds differ by at most 1."""
        for counts in self.counts(student):
            assert np.ptp(counts.sum(axis=0)) <= 1, f"fold sizes: {counts.sum(axis=0).tolist()}"

    def test_seed(self, student):
        """The same seed gives the same folds, and another seed puts other examples together."""
        y = np.repeat([0, 1], 30)
        first, other, again = (as_array(student.stratified_folds(y.copy(), 3, seed), y.shape) for seed in (0, 7, 0))
        assert_same(again, first, what="a second call's result")
        assert_same(student.stratified_folds(y.copy(), 3), first, what="the result for the default seed")
        for members in (y == 0, y == 1):
            together = [folds[members, None] == folds[members] for folds in (first, other)]
            assert not np.array_equal(*together), "another seed put the same members of a class together"


def families(class_sizes, seed):
    """y and groups of proteins in small clusters, some of which mix classes. Labels have gaps, and no order."""
    rng = np.random.RandomState(seed)
    y = np.repeat(range(len(class_sizes)), class_sizes)
    n = len(y)
    groups = np.repeat(3 * rng.permutation(n) + 5, rng.choice([1, 2, 3], n, p=[0.5, 0.3, 0.2]))[:n]
    strays = rng.choice(n, n // 5, replace=False)
    y[strays] = rng.permutation(y[strays])
    order = rng.permutation(n)
    return y[order], groups[order]


# These sizes and fractions make every target exact in floating point, so that rounding decides no tie.
SMALL = families([80, 40, 20], seed=1)
UNEVEN = families([37, 22, 13, 7], seed=1)
UNEVEN_FRACTIONS = 0.25, 0.5, 0.25
LARGE = families([240, 170, 130, 110], seed=2)


def split(student, data, **options):
    parts = as_tuple(student.homology_split(*fresh(*data), **options), 3)
    parts = [as_array(part, (None,), what=f"result[{position}]") for position, part in enumerate(parts)]
    assert all(part.size and part.dtype.kind in "iu" for part in parts), "each split should hold integer indices"
    return parts


@question("homology_split")
class TestHomologySplit:
    @points(2)
    def test_partition(self, student):
        """Every index is in exactly one of the three arrays."""
        for data in (SMALL, UNEVEN):
            assert_same(np.sort(np.concatenate(split(student, data))), np.arange(len(data[0])), what="all indices")

    def test_ascending(self, student):
        """Each array is in ascending order."""
        for part in split(student, SMALL, seed=1):
            assert_same(part, np.sort(part), what="a split")

    @points(2)
    def test_no_cluster_is_divided(self, student):
        """No cluster is divided, even one that mixes classes."""
        for y, groups in (SMALL, UNEVEN):
            train, validation, test = (set(groups[part].tolist()) for part in split(student, (y, groups), seed=2))
            assert not train & validation | train & test | validation & test, "some clusters are in two splits"

    def assert_balanced(self, parts, fractions):
        y, _ = LARGE
        shares = [np.bincount(y[part], minlength=4) / np.bincount(y) for part in parts]
        assert_same(shares, np.outer(fractions, np.ones(4)), atol=0.05, what="share by split and class")

    @points(2)
    def test_balance(self, student):
        """By default, the splits hold about 70%, 15% and 15% of each class."""
        for seed in range(3):
            self.assert_balanced(split(student, LARGE, seed=seed), (0.70, 0.15, 0.15))

    def test_other_fractions(self, student):
        """With other fractions, each split holds about its fraction of each class."""
        self.assert_balanced(split(student, LARGE, fractions=(0.3, 0.5, 0.2)), (0.3, 0.5, 0.2))

    def test_seed(self, student):
        """The same seed gives the same split, and another seed gives another."""
        first, other, again = (split(student, SMALL, seed=seed) for seed in (5, 6, 5))
        assert_same(again, first, what="a second call's result")
        assert set(first[0]) != set(other[0]), "another seed gave the same training set"

    @points(2)
    def test_exact_split(self, student, reference):
        """With the default fractions, gives exactly the split that the four steps give."""
        for options in ({}, {"seed": 3}):
            expected = reference.homology_split(*fresh(*SMALL), **options)
            assert_same([np.sort(part) for part in split(student, SMALL, **options)], expected)

    def test_exact_split_with_other_fractions(self, student, reference):
        """With other fractions too, gives exactly the split that the four steps give."""
        for seed in (1, 4):
            expected = reference.homology_split(*fresh(*UNEVEN), UNEVEN_FRACTIONS, seed)
            parts = split(student, UNEVEN, fractions=UNEVEN_FRACTIONS, seed=seed)
            assert_same([np.sort(part) for part in parts], expected)
