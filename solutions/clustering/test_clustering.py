"""Hidden tests. Inputs come from fixed seeds, and the student's code gets copies of them."""

from copy import deepcopy
from itertools import combinations

import numpy as np
import pytest

from autograder.testing import as_array, as_tuple, assert_same, assert_same_partition

TOLERANCE = {"rtol": 2e-4, "atol": 1e-4}  # room for float32
METHODS = ["single", "complete", "average"]


def call(function, *arguments):
    return function(*deepcopy(arguments))


def assert_keeps_arguments(function, *calls):
    """A wrong value is charged by other checks. Of wrong answers, only one that is constant fails here too."""
    results = set()
    for arguments in calls:
        copies = deepcopy(arguments)
        results.add(repr(function(*copies)))
        assert_same(copies, arguments, rtol=0, atol=0, what="the arguments after the call")
    assert len(results) > 1, "the result does not depend on the arguments"


def assert_agrees(actual, expected, *arguments, **tolerance):
    assert_same(call(actual, *arguments), call(expected, *arguments), **(TOLERANCE | tolerance))


def as_indices(values, n, count):
    """The values as an integer array, provided that there are n of them, each in range(count)."""
    values = as_array(values, (n,), what="the indices")
    assert np.isin(values, range(count)).all(), f"expected indices from 0 to {count - 1}"
    return values.astype(int)


def points(n, dimensions, seed):
    return np.random.default_rng(seed).normal(1, 2, size=(n, dimensions))


def mixture(n_components, dimensions, seed):
    """Overlapping components of unequal weight, each with correlated features."""
    rng = np.random.default_rng(seed)
    weights = rng.permutation(np.arange(1.0, n_components + 1))
    factors = rng.normal(size=(n_components, dimensions, dimensions))
    covariances = factors @ factors.transpose(0, 2, 1) + 0.5 * np.eye(dimensions)
    return weights / weights.sum(), rng.normal(1, 2, size=(n_components, dimensions)), covariances


@pytest.mark.question("within_cluster_scatter")
class TestScatter:
    @pytest.mark.points(2)
    @pytest.mark.parametrize("sizes", [[5, 5], [2, 9, 4], [7]], ids=["equal-sizes", "unequal-sizes", "one-cluster"])
    def test_weighted_by_size(self, student, reference, sizes):
        """Each cluster's sum of squared distances to its mean is weighted by the cluster's size."""
        labels = np.random.default_rng(1).permutation(np.repeat(range(len(sizes)), sizes))
        X = points(len(labels), 3, 2)
        assert_agrees(student.within_cluster_scatter, reference.within_cluster_scatter, X, labels)

    @pytest.mark.parametrize("dimensions", [1, 4], ids=["one-feature", "more-features"])
    def test_any_labels(self, student, reference, dimensions):
        """Any integers may name the clusters, and a cluster may hold a single point."""
        X, labels = points(9, dimensions, 3), np.array([12, -1, 4, 12, -1, 12, 0, 0, 12])
        assert_agrees(student.within_cluster_scatter, reference.within_cluster_scatter, X, labels)


@pytest.mark.question("assign_clusters")
class TestAssignClusters:
    @staticmethod
    def assert_nearest(student, X, centres):
        labels = as_indices(call(student.assign_clusters, X, centres), len(X), len(centres))
        distances = np.linalg.norm(X[:, None] - centres, axis=2)
        assert_same(distances[range(len(X)), labels], distances.min(axis=1), what="distances to the chosen centres")

    @pytest.mark.points(2)
    @pytest.mark.parametrize("scale", [1, 0.01, 5000], ids=["usual", "small", "large"])
    def test_nearest(self, student, scale):
        """Each point gets the index of the nearest centre, by Euclidean distance, whatever the units."""
        self.assert_nearest(student, scale * points(80, 3, 4), scale * points(5, 3, 5))

    def test_ties_and_unused_centres(self, student):
        """A tie gives one of the nearest centres; there may be a single centre, or one that gets no point."""
        grid = np.array([[x, y] for x in range(5) for y in range(3)], dtype=float)
        self.assert_nearest(student, grid, np.array([[40.0, 40.0], [0.0, 0.0], [4.0, 0.0], [2.0, 2.0]]))
        self.assert_nearest(student, points(4, 1, 6), points(1, 1, 7))
        self.assert_nearest(student, points(4, 4, 8), points(4, 4, 9))

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        assert_keeps_arguments(student.assign_clusters, *((points(40, 4, seed), points(4, 4, 9)) for seed in (7, 8)))


@pytest.mark.question("update_centres")
class TestUpdateCentres:
    LABELS = np.array([2, 0, 2, 1, 0, 2, 2, 0, 2])

    @pytest.mark.points(2)
    @pytest.mark.parametrize("dimensions", [1, 3, 4], ids=["one-feature", "square", "more-features"])
    def test_means(self, student, reference, dimensions):
        """Centre k moves to the mean of the points with label k."""
        X, centres = points(9, dimensions, 10), points(3, dimensions, 11)
        assert_agrees(student.update_centres, reference.update_centres, X, self.LABELS, centres)
        first_alone = np.array([1, 0, 2, 2, 0, 2, 2, 0, 2])  # a cluster whose only index is 0 is not empty
        assert_agrees(student.update_centres, reference.update_centres, X, first_alone, centres)

    def test_empty_clusters(self, student, reference):
        """A centre without points stays where it is."""
        X, centres = points(9, 2, 12), points(7, 2, 13)
        assert_agrees(student.update_centres, reference.update_centres, X, 2 * self.LABELS + 1, centres)

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        calls = [(points(9, 3, seed), self.LABELS, points(3, 3, seed + 2)) for seed in (14, 15)]
        assert_keeps_arguments(student.update_centres, *calls)


def by_first_feature(centres):
    """An order for clusters that does not depend on how they are numbered."""
    return np.argsort(as_array(centres, (None, None))[:, 0])


@pytest.mark.question("kmeans")
class TestKmeans:
    X = points(70, 2, 109)
    START = X[np.argsort(X.sum(axis=1))[:4]]  # all in one corner, so that the centres travel for many rounds

    @staticmethod
    def assert_same_run(student, reference, X, start, max_iter):
        centres, labels = as_tuple(call(student.kmeans, X, start, max_iter), 2)
        expected, expected_labels = call(reference.kmeans, X, start, max_iter)
        centres = as_array(centres, start.shape, what="centres")
        assert_same(centres[by_first_feature(centres)], expected[by_first_feature(expected)], **TOLERANCE)
        own_centres = centres[as_indices(labels, len(X), len(start))]
        assert_same(own_centres, expected[expected_labels], what="the points' centres", **TOLERANCE)

    @pytest.mark.points(2)
    def test_converges(self, student, reference):
        """Given enough rounds, the centres and labels are those at which k-means comes to rest."""
        self.assert_same_run(student, reference, self.X, self.START, 40)
        line = np.sort(self.X[:, :1], axis=0)
        for start in (line[:3], line[-3:]):  # every centre travels up, or every centre down
            self.assert_same_run(student, reference, line, start, 40)

    @pytest.mark.points(2)
    @pytest.mark.parametrize("max_iter", [1, 3], ids=["one-round", "a-few-rounds"])
    def test_stops_at_max_iter(self, student, reference, max_iter):
        """The run stops after max_iter rounds, and the labels belong to the centres that it returns."""
        self.assert_same_run(student, reference, self.X, self.START, max_iter)

    @pytest.mark.parametrize("n_centres", [1, 3], ids=["one-cluster", "empty-cluster"])
    def test_unusual_starts(self, student, reference, n_centres):
        """The run is right with a single centre, and with a centre that never gets a point."""
        start = np.array([[0.0, 1.0, 2.0], [60.0, 50.0, 70.0], [2.0, 0.0, -1.0]])[:n_centres]
        self.assert_same_run(student, reference, points(20, 3, 17), start, 25)


@pytest.mark.question("cluster_distance")
class TestClusterDistance:
    @pytest.mark.points(3)
    @pytest.mark.parametrize("method", METHODS)
    def test_methods(self, student, reference, method):
        """The distance is the smallest, largest or mean Euclidean distance from a point of A to a point of B."""
        for A, B in [
            (points(4, 3, 18), points(6, 3, 19)),
            (points(5, 2, 20), points(5, 2, 21)),
            (points(3, 1, 22), points(1, 1, 23)),
            (5000 * points(1, 4, 24), 5000 * points(1, 4, 25)),
            (np.array([[1.0, 2.0], [4.0, -1.0], [4.0, -1.0]]), np.array([[3.0, 7.0], [1.0, 2.0]])),
        ]:
            assert_agrees(student.cluster_distance, reference.cluster_distance, A, B, method)

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        calls = [(points(3, 2, seed), points(3, 2, seed + 3), method) for seed, method in enumerate(METHODS)]
        assert_keeps_arguments(student.cluster_distance, *calls)


@pytest.mark.question("agglomerate")
class TestAgglomerate:
    @staticmethod
    def assert_valid_merges(student, reference, X, method):
        """Replays the student's own merges, so that every way of breaking a tie passes."""
        Z = as_array(call(student.agglomerate, X, method), (len(X) - 1, 4))
        clusters = dict(enumerate(X[:, None]))
        for new, (a, b, height, size) in enumerate(Z, start=len(X)):
            assert a != b and {a, b} <= clusters.keys(), f"{a:g} and {b:g} are not two of the remaining clusters"
            closest = min(reference.cluster_distance(A, B, method) for A, B in combinations(clusters.values(), 2))
            A, B = clusters.pop(a), clusters.pop(b)
            clusters[new] = np.vstack([A, B])
            assert_same(reference.cluster_distance(A, B, method), closest, what="the merged pair's distance")
            assert_same(height, closest, what="the height", **TOLERANCE)
            assert size == len(clusters[new]), f"cluster {new} has the wrong size"

    @pytest.mark.points(2)
    @pytest.mark.parametrize("method", METHODS)
    def test_heights(self, student, reference, method):
        """The third column holds the distances at which clusters merge, in the order of the merges."""
        X = 3000 * points(9, 2, 26)
        Z = as_array(call(student.agglomerate, X, method), (len(X) - 1, 4))
        assert_same(Z[:, 2], reference.agglomerate(X, method)[:, 2], what="the heights", **TOLERANCE)

    @pytest.mark.points(3)
    @pytest.mark.parametrize("method", METHODS)
    def test_merges(self, student, reference, method):
        """Each row names the two closest clusters, their distance and the size of their union."""
        self.assert_valid_merges(student, reference, points(12, 3, 27), method)

    @pytest.mark.parametrize("method", METHODS)
    def test_ties(self, student, reference, method):
        """The merges are right with tied distances, with repeated points and with only two points."""
        X = np.array([[0, 0], [5, 1], [1, 0], [5, 1], [0, 1], [6, 1], [1, 1], [5, 1]], dtype=float)
        self.assert_valid_merges(student, reference, X, method)
        self.assert_valid_merges(student, reference, points(2, 1, 28), method)


@pytest.mark.question("cut_dendrogram")
class TestCutDendrogram:
    @staticmethod
    def assert_same_cuts(student, reference, Z, counts):
        for n_clusters in counts:
            labels = call(student.cut_dendrogram, Z, n_clusters)
            assert_same_partition(labels, reference.cut_dendrogram(Z, n_clusters))

    @pytest.mark.points(2)
    @pytest.mark.parametrize("method", ["single", "complete"], ids=["chained", "balanced"])
    def test_cuts(self, student, reference, method):
        """Two points share a label exactly if the merges below the cut join them."""
        self.assert_same_cuts(student, reference, reference.agglomerate(points(14, 2, 29), method), [2, 3, 5, 9])

    def test_extremes(self, student, reference):
        """A cut can give a single cluster, or one cluster per point."""
        self.assert_same_cuts(student, reference, reference.agglomerate(points(6, 2, 30), "average"), [1, 6])

    def test_equal_heights(self, student, reference):
        """There are exactly n_clusters clusters where heights are equal, whichever cluster a row names first."""
        Z = np.array([[4, 1, 2, 2], [0, 5, 2, 2], [6, 3, 2, 3], [2, 7, 4, 3], [9, 8, 4, 6]], dtype=float)
        self.assert_same_cuts(student, reference, Z, [2, 3, 4, 5])


@pytest.mark.question("sample_gmm")
class TestSampleGmm:
    """Only the distribution is checked, to within six standard errors, so that every way of sampling passes."""

    N = 3000
    WEIGHTS = np.array([0.3, 0.15, 0.55])
    MEANS = np.array([[-3.0, 6.0], [4.0, 1.0], [9.0, -5.0]])
    COVARIANCES = np.array([[[4, 5.4], [5.4, 9]], [[0.25, -0.1], [-0.1, 0.16]], [[1, -2], [-2, 16]]])
    MIXTURE = WEIGHTS, MEANS, COVARIANCES

    @staticmethod
    def sample(student, n, parameters, seed):
        X, components = as_tuple(call(student.sample_gmm, n, *parameters, np.random.default_rng(seed)), 2)
        n_components, dimensions = parameters[1].shape
        return as_array(X, (n, dimensions), what="X").astype(float), as_indices(components, n, n_components)

    def whitened(self, student, parameters, seed):
        """Per component, its points, transformed so that a right sample is standard normal."""
        X, components = self.sample(student, self.N, parameters, seed)
        assert len(np.unique(X, axis=0)) > 0.99 * self.N, "points are repeated"
        for k, (_, mean, covariance) in enumerate(zip(*parameters, strict=True)):
            assert np.sum(components == k) > 100, f"component {k} has too few points"
            yield np.linalg.solve(np.linalg.cholesky(covariance), (X[components == k] - mean).T).T

    @staticmethod
    def assert_average(values, expected, variance, what):
        error = np.abs(np.mean(values, axis=0) - expected)
        assert np.all(error < 6 * np.sqrt(variance / len(values))), f"the {what} are too far off to be chance"

    @pytest.mark.points(0.5)
    def test_small_samples(self, student):
        """Even a sample with fewer points than components has the right shapes."""
        for n in (1, 2, 7):
            self.sample(student, n, mixture(5, 3, 31), seed=n)

    def test_components(self, student):
        """Each point's component is drawn at random, with the weights as probabilities."""
        _, components = self.sample(student, self.N, self.MIXTURE, 32)
        self.assert_average(np.eye(3)[components], self.WEIGHTS, self.WEIGHTS * (1 - self.WEIGHTS), "shares")
        counts = {tuple(np.bincount(self.sample(student, 40, self.MIXTURE, seed)[1])) for seed in range(8)}
        assert len(counts) > 1, "each component always gets the same number of points"

    def test_means(self, student):
        """The points of each component scatter around its mean."""
        for z in self.whitened(student, self.MIXTURE, 33):
            self.assert_average(z, 0, z.var(axis=0), "means")

    @pytest.mark.points(2)
    @pytest.mark.parametrize("parameters", [MIXTURE, mixture(2, 4, 34)], ids=["two-features", "more-features"])
    def test_gaussians(self, student, parameters):
        """The points of each component are Gaussian, with its covariance."""
        identity = np.eye(parameters[1].shape[1])
        for z in self.whitened(student, parameters, 35):
            self.assert_average(z[:, :, None] * z[:, None], identity, 1 + identity, "covariances")
            self.assert_average(np.abs(z).ravel() < 1, 0.6827, 0.6827 * 0.3173, "shares within one standard deviation")

    def test_independent(self, student):
        """Each point has a random draw of its own, which no point of another component shares."""
        # With one covariance for all, a draw that is used twice gives the same offset from the mean, by any method,
        # or the opposite one if its sign is turned.
        weights, means, covariances = mixture(3, 4, 64)
        X, components = self.sample(student, 200, (weights, means, covariances[[0, 0, 0]]), 65)
        offsets = X - means[components]
        first, second = offsets[np.array(np.triu_indices(len(X), 1))]
        distances = np.linalg.norm([first - second, first + second], axis=2)
        assert distances.min() > 1e-3, "two points share their offset from the mean"  # by chance, once in 10⁹

    @pytest.mark.points(0.5)
    def test_repeatable(self, student):
        """All randomness comes from rng: the same seed gives the same sample, and another seed a new one."""
        first, again, other = (self.sample(student, 30, self.MIXTURE, seed) for seed in (36, 36, 37))
        assert np.array_equal(first[0], again[0]) and np.array_equal(first[1], again[1])
        assert np.isin(other[0], first[0]).mean() < 0.1, "another seed gives the same points"


@pytest.mark.question("gaussian_log_density")
class TestLogDensity:
    @staticmethod
    def assert_density(student, reference, X, scale=1):
        _, (mean,), (covariance,) = mixture(1, X.shape[1], 38)
        arguments = scale * X, scale * mean, scale**2 * covariance
        assert_agrees(student.gaussian_log_density, reference.gaussian_log_density, *arguments)

    @pytest.mark.points(2)
    @pytest.mark.parametrize("shape", [(6, 1), (5, 2), (4, 4), (1, 3)], ids=["line", "plane", "square", "one-point"])
    def test_values(self, student, reference, shape):
        """There is one log-density per point, in any number of dimensions."""
        self.assert_density(student, reference, points(*shape, 39))

    def test_extremes(self, student, reference):
        """The log-density stays finite and right far from the mean, and for a narrow Gaussian."""
        self.assert_density(student, reference, 100 * points(5, 3, 40))
        self.assert_density(student, reference, points(5, 3, 41), scale=0.01)

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        _, means, covariances = mixture(2, 3, 38)
        calls = [(points(3, 3, 42 + k), means[k], covariances[k]) for k in range(2)]
        assert_keeps_arguments(student.gaussian_log_density, *calls)


MIXTURES = {
    "oblong": (points(11, 2, 43), *mixture(3, 2, 44)),
    "square": (points(4, 4, 45), *mixture(4, 4, 46)),
    "one-component": (points(6, 3, 47), *mixture(1, 3, 48)),
}
# Every density underflows at the last two points, and yet both components keep a share of them.
OUTLIERS = (
    np.array([[0.3, 0.1], [-1.2, 0.8], [0.4, 45.0], [-0.7, -60.0]]),
    np.array([0.35, 0.65]),
    np.array([[-1.0, 0.0], [1.0, 0.0]]),
    np.array([np.eye(2), np.eye(2)]),
)


@pytest.mark.question("gmm_log_likelihood")
class TestLogLikelihood:
    @pytest.mark.points(2)
    @pytest.mark.parametrize("case", MIXTURES)
    def test_values(self, student, reference, case):
        """The result is the sum, over the points, of the logarithm of the mixture's density."""
        assert_agrees(student.gmm_log_likelihood, reference.gmm_log_likelihood, *MIXTURES[case])

    def test_outliers(self, student, reference):
        """The result stays finite and right where some points are far from every component."""
        assert_agrees(student.gmm_log_likelihood, reference.gmm_log_likelihood, *OUTLIERS, rtol=1e-5)

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        calls = [(points(3, 3, seed), *mixture(3, 3, seed + 2)) for seed in (49, 50)]
        assert_keeps_arguments(student.gmm_log_likelihood, *calls)


@pytest.mark.question("e_step")
class TestEStep:
    @pytest.mark.points(2)
    @pytest.mark.parametrize("case", MIXTURES)
    def test_values(self, student, reference, case):
        """Entry (n, k) is the posterior probability that point n comes from component k."""
        assert_agrees(student.e_step, reference.e_step, *MIXTURES[case])

    def test_outliers(self, student, reference):
        """The responsibilities stay right where some points are far from every component."""
        assert_agrees(student.e_step, reference.e_step, *OUTLIERS, atol=2e-3)

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        calls = [(points(8, 3, seed), *mixture(3, 3, seed + 2)) for seed in (51, 52)]
        assert_keeps_arguments(student.e_step, *calls)


@pytest.mark.question("m_step")
class TestMStep:
    @staticmethod
    def soft(n, n_components):
        return np.random.default_rng(53).dirichlet(np.arange(1, n_components + 1), size=n)

    @pytest.mark.parametrize("part", [0, 1, 2], ids=["weights", "means", "covariances"])
    @pytest.mark.points(3)
    def test_parameters(self, student, reference, part):
        """Each parameter is an average over the points, weighted by the responsibilities."""
        for X, responsibilities in [
            (points(13, 2, 54), self.soft(13, 4)),
            (points(7, 4, 55), self.soft(7, 1)),
            (points(9, 3, 57), self.soft(9, 3)),
            (points(12, 2, 56), np.eye(2)[[0, 1, 1] * 4]),
        ]:
            actual, expected = call(student.m_step, X, responsibilities), reference.m_step(X, responsibilities)
            assert_same(as_tuple(actual, 3)[part], expected[part], **TOLERANCE)

    def test_small_units(self, student, reference):
        """Nothing is added to the covariances, so they are right for data on a small scale too."""
        assert_agrees(student.m_step, reference.m_step, points(10, 2, 63) / 100, self.soft(10, 2), atol=1e-8)

    def test_arguments_unchanged(self, student):
        """Computes a result from its arguments, and leaves them unchanged."""
        assert_keeps_arguments(student.m_step, *((points(9, 3, seed), self.soft(9, 3)) for seed in (57, 58)))


@pytest.mark.question("fit_gmm")
class TestFitGmm:
    X = np.vstack([points(25, 2, 58) / 2 + [3, 0], points(35, 2, 59) * [0.4, 1]])
    START = mixture(2, 2, 61)  # its rounds gain 109, 0.81, 0.24, 0.14, 0.11, and then more again

    def runs(self, student, reference, max_iter, tol, X=X, start=START):
        return [as_tuple(call(each.fit_gmm, X, *start, max_iter, tol), 4) for each in (student, reference)]

    @staticmethod
    def assert_same_parameters(actual, expected):
        for part, name in enumerate(["weights", "means", "covariances"]):
            shape = expected[part].shape
            in_order = [as_array(run[part], shape, what=name)[by_first_feature(run[1])] for run in (actual, expected)]
            assert_same(*in_order, what=name, rtol=1e-3, atol=1e-3)

    @staticmethod
    def assert_same_history(actual, expected):
        assert_same(actual[3], expected[3], what="history", **TOLERANCE)

    @pytest.mark.points(2)
    @pytest.mark.parametrize("max_iter", [1, 4], ids=["one-round", "a-few-rounds"])
    def test_parameters(self, student, reference, max_iter):
        """While the gains stay above tol, the parameters are those after max_iter rounds."""
        self.assert_same_parameters(*self.runs(student, reference, max_iter, 1e-3))

    def test_history(self, student, reference):
        """The history holds one log-likelihood per round, taken after its M-step."""
        self.assert_same_history(*self.runs(student, reference, 5, 1e-3, points(50, 3, 61), mixture(3, 3, 62)))

    @pytest.mark.points(3)
    @pytest.mark.parametrize("tol", [150, 1, 0.19], ids=["at-once", "early", "later"])
    def test_stops(self, student, reference, tol):
        """The run ends with the first round that gains less than tol, and keeps that round's result."""
        runs = self.runs(student, reference, 30, tol)
        self.assert_same_history(*runs)
        self.assert_same_parameters(*runs)
