"""The notebook's worked examples, and a few more."""

from copy import deepcopy

import numpy as np
import pytest

from autograder.testing import as_array, as_tuple, assert_same, assert_same_partition

FIVE_POINTS = np.array([[0.0, 0.0], [2.0, 0.0], [5.0, 1.0], [5.0, 4.0], [8.0, 1.0]])
TWO_CENTRES = np.array([[0.0, 0.0], [3.0, 0.0]])
LINE_TREE = np.array([[0, 1, 1, 2], [2, 4, 4, 3], [3, 5, 9, 4]], dtype=float)
LINE_MIXTURE = np.array([0.25, 0.75]), np.array([[0.0], [2.0]]), np.array([[[1.0]], [[1.0]]])


def call_read_only(function, *arguments):
    copies = deepcopy(arguments)
    result = function(*copies)
    assert_same(copies, arguments, what="the arguments after the call")
    return result


@pytest.mark.question("within_cluster_scatter")
def test_within_cluster_scatter(student):
    """Gives the worked example's scatter."""
    assert_same(student.within_cluster_scatter(FIVE_POINTS.copy(), np.array([0, 0, 1, 1, 1])), 40.0)


@pytest.mark.question("assign_clusters")
def test_assign_clusters(student):
    """Gives the worked example's labels, and leaves the arguments unchanged."""
    assert_same(call_read_only(student.assign_clusters, FIVE_POINTS, TWO_CENTRES), [0, 1, 1, 1, 1])


@pytest.mark.question("assign_clusters")
def test_assign_clusters_is_euclidean(student):
    """From (0, 0), the centre (2, 2) is nearer than the centre (3, 0)."""
    assert_same(student.assign_clusters(np.zeros((1, 2)), np.array([[3.0, 0.0], [2.0, 2.0]])), [1])


@pytest.mark.question("update_centres")
def test_update_centres(student):
    """Gives the worked example's centres, and leaves the arguments unchanged."""
    centres = call_read_only(student.update_centres, FIVE_POINTS, np.array([0, 1, 1, 1, 1]), TWO_CENTRES)
    assert_same(centres, [[0.0, 0.0], [5.0, 1.5]])


@pytest.mark.question("update_centres")
def test_update_centres_with_an_empty_cluster(student):
    """If all five points have the label 0, centre 1 stays where it is."""
    centres = student.update_centres(FIVE_POINTS.copy(), np.zeros(5, dtype=int), TWO_CENTRES.copy())
    assert_same(centres, [[4.0, 1.2], [3.0, 0.0]])


@pytest.mark.question("kmeans")
@pytest.mark.parametrize(("max_iter", "expected"), [(1, [[0, 0], [5, 1.5]]), (10, [[1, 0], [6, 2]])], ids=["1", "10"])
def test_kmeans(student, max_iter, expected):
    """Gives the worked example's centres and labels."""
    centres, labels = as_tuple(student.kmeans(FIVE_POINTS.copy(), TWO_CENTRES.copy(), max_iter), 2)
    assert_same_partition(labels, [0, 0, 1, 1, 1], what="labels")
    order = as_array(labels).astype(int)[[0, -1]]
    assert_same(as_array(centres, (2, 2), what="centres")[order], expected, what="centres")


@pytest.mark.question("cluster_distance")
def test_cluster_distance(student):
    """Gives the worked example's three distances, and leaves the arguments unchanged."""
    A, B = np.array([[0.0, 0.0], [0.0, 3.0]]), np.array([[4.0, 0.0]])
    for method, expected in {"single": 4.0, "complete": 5.0, "average": 4.5}.items():
        assert_same(call_read_only(student.cluster_distance, A, B, method), expected, what=f"the {method} distance")


@pytest.mark.question("agglomerate")
def test_agglomerate(student):
    """Gives the worked example's merges."""
    Z = as_array(student.agglomerate(np.array([[0.0], [1.0], [4.0], [9.0]]), "complete"), (3, 4), what="Z")
    assert_same(np.hstack([np.sort(Z[:, :2]), Z[:, 2:]]), LINE_TREE, what="Z")


@pytest.mark.question("agglomerate")
def test_agglomerate_average(student):
    """With average linkage, the example's merges are at the distances 1, (4 + 3) / 2 and (9 + 8 + 5) / 3."""
    Z = as_array(student.agglomerate(np.array([[0.0], [1.0], [4.0], [9.0]]), "average"), (3, 4), what="Z")
    assert_same(Z[:, 2], [1, 3.5, 22 / 3], what="the distances")


@pytest.mark.question("cut_dendrogram")
def test_cut_dendrogram(student):
    """Cuts the worked example's tree into two and into three clusters."""
    assert_same_partition(student.cut_dendrogram(LINE_TREE.copy(), 2), [0, 0, 0, 1])
    assert_same_partition(student.cut_dendrogram(LINE_TREE.copy(), 3), [0, 0, 1, 2])


@pytest.mark.question("sample_gmm")
def test_sample_gmm(student):
    """A large sample from the worked example's mixture has roughly its weights, means and covariances."""
    weights, means = np.array([0.3, 0.7]), np.array([[0.0, 0.0], [4.0, 0.0]])
    covariances = np.array([[[2.0, 1.8], [1.8, 2.0]], [[0.5, -0.3], [-0.3, 0.5]]])
    sample = student.sample_gmm(3000, *deepcopy((weights, means, covariances)), np.random.default_rng(0))
    X, components = as_tuple(sample, 2)
    X, components = as_array(X, (3000, 2), what="X"), as_array(components, (3000,), what="components")
    for k in range(2):
        own = X[components == k]
        assert_same(len(own) / len(X), weights[k], atol=0.05, what=f"the share of component {k}")
        assert_same(own.mean(axis=0), means[k], atol=0.3, what=f"the mean of component {k}")
        assert_same(np.cov(own.T), covariances[k], rtol=0.3, what=f"the covariance of component {k}")


@pytest.mark.question("sample_gmm")
def test_sample_gmm_repeats(student):
    """The same seed gives the same sample."""
    mixture = np.array([0.25, 0.75]), TWO_CENTRES, np.array([np.eye(2), np.eye(2)])
    first, again = (student.sample_gmm(20, *deepcopy(mixture), np.random.default_rng(1)) for _ in range(2))
    assert_same(as_tuple(again, 2)[0], as_array(as_tuple(first, 2)[0]), what="the second sample")


@pytest.mark.question("gaussian_log_density")
def test_gaussian_log_density(student):
    """Gives the worked example's log-densities, also 50 units from the mean, and leaves the arguments unchanged."""
    X = np.array([[1.0, 0.0], [2.0, 2.0], [51.0, 0.0]])
    result = call_read_only(student.gaussian_log_density, X, np.array([1.0, 0.0]), np.diag([1.0, 4.0]))
    assert_same(result, [-2.531, -3.531, -1252.531], atol=1e-3)


@pytest.mark.question("gaussian_log_density")
def test_gaussian_log_density_with_correlation(student):
    """In three dimensions, with correlated features: the determinant is 3, and the last term is 2/3."""
    covariance = np.array([[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 1.0]])
    result = student.gaussian_log_density(np.array([[1.0, 1.0, 0.0]]), np.zeros(3), covariance)
    assert_same(result, [-3.639], atol=1e-3)


@pytest.mark.question("gmm_log_likelihood")
def test_gmm_log_likelihood(student):
    """Gives the worked example's log-likelihood, and leaves the arguments unchanged."""
    assert_same(call_read_only(student.gmm_log_likelihood, np.array([[0.0], [1.0]]), *LINE_MIXTURE), -3.383, atol=1e-3)


@pytest.mark.question("gmm_log_likelihood")
def test_gmm_log_likelihood_far_away(student):
    """For the point 52, both densities underflow. The result is about log 0.75 - 0.919 - 1250."""
    assert_same(student.gmm_log_likelihood(np.array([[52.0]]), *deepcopy(LINE_MIXTURE)), -1251.207, atol=1e-3)


@pytest.mark.question("e_step")
def test_e_step(student):
    """Gives the worked example's responsibilities, and leaves the arguments unchanged."""
    result = call_read_only(student.e_step, np.array([[0.0], [1.0]]), *LINE_MIXTURE)
    assert_same(result, [[0.711, 0.289], [0.25, 0.75]], atol=1e-3)


@pytest.mark.question("e_step")
def test_e_step_far_away(student):
    """For the point 52, both densities underflow. The nearer component takes all the responsibility."""
    assert_same(student.e_step(np.array([[52.0]]), *deepcopy(LINE_MIXTURE)), [[0.0, 1.0]], atol=1e-3)


@pytest.mark.question("m_step")
def test_m_step(student):
    """Gives the worked example's weights, means and covariances, and leaves the arguments unchanged."""
    X, responsibilities = np.array([[0.0, 0.0], [3.0, 0.0], [3.0, 6.0]]), np.array([[1.0, 0.0], [0.5, 0.5], [0.0, 1.0]])
    weights, means, covariances = as_tuple(call_read_only(student.m_step, X, responsibilities), 3)
    assert_same(weights, [0.5, 0.5], what="weights")
    assert_same(means, [[1.0, 0.0], [3.0, 4.0]], what="means")
    assert_same(covariances, [np.diag([2.0, 0.0]), np.diag([0.0, 8.0])], atol=1e-4, what="covariances")


@pytest.mark.question("fit_gmm")
@pytest.mark.parametrize(("tol", "rounds"), [(0.001, 2), (3, 1)], ids=["0.001", "3"])
def test_fit_gmm(student, tol, rounds):
    """Gives the worked example's parameters and history."""
    corners = np.array([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]])
    start = np.array([1.0]), np.array([[1.0, 0.0]]), np.array([np.eye(2)])
    *parameters, history = as_tuple(student.fit_gmm(corners, *start, 10, tol), 4)
    assert_same(parameters, [[1.0], [[0.0, 0.0]], [np.eye(2)]], atol=1e-4)
    assert_same(history, [-11.352] * rounds, atol=1e-3, what="history")
