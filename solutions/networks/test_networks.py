"""Models stay on their owner's side. The tests put numbers in, read numbers out, and compare those here."""

from contextlib import suppress

import numpy as np
import pytest
import torch

from autograder.testing import as_array, assert_same

question, points = pytest.mark.question, pytest.mark.points

TOLERANCE = {"rtol": 1e-4, "atol": 1e-5}  # room for float32
SHAPES = [(20,), (3, 4), (2, 1, 3), (1,)]
EXTREMES = [-1000.0, -400.0, -95.0, -30.0, -9.0, 0.0, 7.0, 30.0, 95.0, 400.0, 1000.0]


def tensor(values):
    return torch.tensor(values, dtype=torch.float32)


def noise(rng, *shape, scale=1.0):
    return tensor(rng.normal(0, scale, shape))


def assert_agree(student, reference, observe, **tolerance):
    """`observe` does the same to either side, and returns what it saw as plain data."""
    assert_same(observe(student), observe(reference), **TOLERANCE | tolerance)


def assert_values(function, model, z, **tolerance):
    assert_same(function(z.clone()), model(z), **TOLERANCE | tolerance)


def assert_keeps_argument(function, rng):
    """A wrong value is charged by other checks. Of wrong answers, only one that is constant fails here too."""
    results = set()
    for z in [noise(rng, 30, scale=2), noise(rng, 30, scale=2), tensor([*EXTREMES, *range(19)])]:
        given = z.clone()
        results.add(repr(function(given)))
        assert_same(given, z, what="z after the call")
    assert len(results) > 1, "the result does not depend on z"


class Activation:
    """The three activations have one contract. A subclass names the function."""

    def test_values(self, student, reference, rng):
        """Applies the formula to each element, whatever the shape."""
        for shape in SHAPES:
            assert_values(getattr(student, self.name), getattr(reference, self.name), noise(rng, *shape, scale=2))

    @points(0.5)
    def test_extremes(self, student, reference):
        """Is right for very large and very small inputs."""
        assert_values(getattr(student, self.name), getattr(reference, self.name), tensor(EXTREMES))

    @points(0.5)
    def test_argument(self, student, rng):
        """Computes a result from its argument, and leaves it unchanged."""
        assert_keeps_argument(getattr(student, self.name), rng)


@question("sigmoid")
class TestSigmoid(Activation):
    name = "sigmoid"


@question("tanh")
class TestTanh(Activation):
    name = "tanh"


@question("relu")
class TestRelu(Activation):
    name = "relu"


@question("softmax")
class TestSoftmax:
    @points(0.5)
    def test_one_row(self, student, reference, rng):
        """Turns one row of logits into probabilities."""
        for classes in [6, 2, 1]:
            assert_values(student.softmax, reference.softmax, noise(rng, classes, scale=2))

    @points(0.5)
    def test_argument(self, student, rng):
        """Computes a result from its argument, and leaves it unchanged."""
        assert_keeps_argument(student.softmax, rng)

    @points(2)
    @pytest.mark.parametrize("shapes", [[(3, 5), (4, 4), (1, 3)], [(2, 3, 4)]], ids=["two axes", "three axes"])
    def test_batches(self, student, reference, rng, shapes):
        """Works along the last axis, on each row separately."""
        for shape in shapes:
            assert_values(student.softmax, reference.softmax, noise(rng, *shape, scale=2))

    # Near 1000, float32 numbers are 6e-5 apart, which shows in the result of a method such as log-sum-exp.
    def test_extreme_row(self, student, reference):
        """Is right for a row whose logits are very large, very small or far apart."""
        for row in [[997, 1000, 998.5], [-1000, -998, -999.5], [-1000, -1000, 950, 949], [1000, 1000]]:
            assert_values(student.softmax, reference.softmax, tensor(row), rtol=1e-3)

    def test_rows_far_apart(self, student, reference, rng):
        """Is right where the rows of one batch lie at very different levels."""
        z = noise(rng, 3, 4) + tensor([[980], [0], [-980]])
        assert_values(student.softmax, reference.softmax, z, rtol=1e-3)


def trainable_sizes(model, inputs):
    """The number of values in each parameter, in ascending order."""
    with suppress(Exception):  # A lazy layer needs a first call. A broken `forward` is charged by other checks.
        model(torch.zeros(2, inputs))
    parameters = list(model.parameters())
    assert all(parameter.requires_grad for parameter in parameters), "a parameter is not trainable"
    return sorted(int(parameter.numel()) for parameter in parameters)


def load_by_size(model, inputs, values):
    """Set the parameters, whatever their names: each has a size of its own. Matrices may be kept transposed."""
    model(torch.zeros(2, inputs))
    by_size, state = {value.numel(): value for value in values}, {}
    for name, parameter in model.named_parameters():
        shape, value = tuple(parameter.shape), by_size[int(parameter.numel())]
        state[str(name)] = value.t() if shape == value.t().shape else value.reshape(shape)
    model.load_state_dict(state, strict=False)  # a layer that is stored under two names is listed once
    return model


def logits(model, X):
    return as_array(model(X.clone()), what="logits")


def pooled(tensors):
    """All the values in ascending order, so that it does not matter how a model lays them out."""
    return np.sort(np.concatenate([as_array(values, what="a parameter or gradient").ravel() for values in tensors]))


def gradients(model, X, upstream):
    """The parameters' gradients for a given gradient of the logits."""
    model(X.clone()).mul(upstream).sum().backward()  # backward(upstream) would import SymPy, which is slow
    return pooled(parameter.grad for parameter in model.parameters())


@question("PatternClassifier")
class TestPatternClassifier:
    def test_parameters(self, student, reference):
        """Has 50 parameters, all trainable."""
        assert_agree(student, reference, lambda side: sum(trainable_sizes(side.PatternClassifier(), 9)))

    @points(2)
    def test_forward(self, student, rng):
        """The logits are those of a linear layer with the model's parameters, for a batch of any size."""
        model = student.PatternClassifier()
        responses = logits(model, torch.cat([torch.zeros(1, 9), torch.eye(9)]))
        assert_same(responses.shape, (10, 5), what="shape of the logits")
        bias, weights = responses[0], responses[1:] - responses[0]
        assert_same(pooled([bias, weights]), pooled(model.parameters()), **TOLERANCE, what="weights in effect")
        for X in [noise(rng, 7, 9), noise(rng, 1, 9)]:
            assert_same(logits(model, X), X.numpy() @ weights + bias, atol=1e-4, what="logits")

    @points(2)
    def test_load(self, student, reference, rng):
        """After `load_perceptrons`, a model's logits are the scores of the perceptrons that it loaded last."""
        weights, X = rng.normal(size=(3, 5, 10)), noise(rng, 12, 9)

        def observe(side):
            one, other = side.PatternClassifier(), side.PatternClassifier()
            for model, W in zip([one, one, other], weights, strict=True):
                model.load_perceptrons(W.copy())
            return logits(one, X), logits(other, X)

        assert_agree(student, reference, observe)

    def test_still_trainable(self, student, reference, rng):
        """After `load_perceptrons`, the model still has 50 parameters, and gradients reach them."""
        W, X, upstream = rng.normal(size=(5, 10)), noise(rng, 4, 9), noise(rng, 4, 5)

        def observe(side):
            model = side.PatternClassifier()
            model.load_perceptrons(W.copy())
            return gradients(model, X, upstream)

        assert_agree(student, reference, observe)


@question("SubcellularLocalizationClassifier")
class TestSubcellularLocalizationClassifier:
    @pytest.fixture
    def values(self, rng):
        return [noise(rng, 64, 3000, scale=0.02), noise(rng, 64), noise(rng, 5, 64, scale=0.3), noise(rng, 5)]

    def evaluating(self, side, values):
        model = load_by_size(side.SubcellularLocalizationClassifier(), 3000, values)
        model.eval()
        return model

    def test_parameters(self, student, reference):
        """Has the trainable parameters of linear layers from 3000 to 64 and from 64 to 5, and no others."""
        assert_agree(student, reference, lambda side: trainable_sizes(side.SubcellularLocalizationClassifier(), 3000))

    @points(3)
    def test_evaluation(self, student, reference, rng, values):
        """In evaluation mode, applies the first layer, ReLU and the second layer, for a batch of any size."""
        batches = [noise(rng, 4, 3000, scale=3), noise(rng, 1, 3000)]

        def observe(side):
            model = self.evaluating(side, values)
            return [logits(model, X) for X in batches]

        assert_agree(student, reference, observe, atol=1e-3)

    def test_gradients(self, student, reference, rng, values):
        """Gradients flow from the logits to every parameter."""
        X, upstream = noise(rng, 2, 3000), noise(rng, 2, 5)
        values[1] = 8 + values[1].abs()  # every hidden unit is active, so a wrong ReLU is not charged again here
        assert_agree(student, reference, lambda side: gradients(self.evaluating(side, values), X, upstream), atol=1e-3)

    @points(2)
    @pytest.mark.parametrize("settings", [{}, {"dropout": 0.6}], ids=["default rate", "another rate"])
    def test_dropout(self, student, reference, settings):
        """In training mode, drops hidden values independently at the right rate, and scales up the rest."""
        # Logit c is 10 plus hidden value c, which is 2 before dropout: 1 from an input and 1 from its bias.
        values = [torch.eye(64, 3000), torch.ones(64), torch.eye(5, 64), torch.full([5], 10.0)]

        def two_calls(side, **options):
            model = load_by_size(side.SubcellularLocalizationClassifier(**options), 3000, values)
            model.train()
            return np.array([logits(model, torch.ones(48, 3000)) for _ in range(2)]) - 10

        hidden, scaled = two_calls(student, **settings), two_calls(reference, **settings).max()
        kept = hidden > 1
        assert_same(hidden, kept * scaled, **TOLERANCE, what="hidden values after dropout")
        assert abs(kept.mean() - 2 / scaled) < 0.14, "wrong share dropped"  # six standard deviations
        for axis, things in enumerate(["calls", "examples", "hidden units"]):
            assert np.diff(kept, axis=axis).any(), f"all {things} are dropped alike"
        if settings:
            assert_agree(student, reference, lambda side: two_calls(side, dropout=0.0), atol=1e-3)


class Problem:
    """A small network and two batches for it. Each side builds its own network from the same numbers."""

    def __init__(self, rng, inputs=4, classes=3, scale=1.0):
        self.sizes = inputs, classes
        self.state = {
            "0.weight": noise(rng, 6, inputs, scale=0.5),
            "0.bias": noise(rng, 6, scale=0.5),
            "3.weight": noise(rng, classes, 6),
            "3.bias": noise(rng, classes) + torch.linspace(-scale, scale, classes),
        }
        self.batches = [(noise(rng, n, inputs), torch.tensor(rng.permutation(n) % classes)) for n in [7, 1]]

    def network(self, side, dropout=0.0, training=True):
        nn, (inputs, classes) = side.torch.nn, self.sizes
        model = nn.Sequential(nn.Linear(inputs, 6), nn.Tanh(), nn.Dropout(dropout), nn.Linear(6, classes))
        model.load_state_dict(self.state)
        model.train(training)
        return model

    def train(self, side, learning_rate, steps=1, **settings):
        """The last loss, and the gradients and parameters left after it."""
        model = self.network(side, **settings)
        for X, y in self.batches[:steps]:
            loss = side.training_step(model, X.clone(), y.clone(), learning_rate)
        parameters = list(model.parameters())
        return {
            "loss": loss,
            "gradients": [parameter.grad for parameter in parameters],
            "parameters": [parameter.detach() for parameter in parameters],
        }


@question("class_probabilities")
class TestClassProbabilities:
    def test_softmax(self, student, reference, rng):
        """Returns the softmax of each row's logits, for a batch of any size."""
        problem = Problem(rng, classes=4)
        for X, _ in problem.batches:
            actual = student.class_probabilities(problem.network(student, training=False), X.clone())
            assert_same(actual, reference.class_probabilities(problem.network(reference), X), **TOLERANCE)

    def test_evaluation_mode(self, student, reference, rng):
        """Switches dropout off in a model that arrives in training mode."""
        problem, X = Problem(rng), noise(rng, 5, 4)
        actual = student.class_probabilities(problem.network(student, dropout=0.5), X.clone())
        assert_same(actual, reference.class_probabilities(problem.network(reference, dropout=0.5), X), **TOLERANCE)

    def test_no_gradients(self, student, rng):
        """Computes a result from X that does not track gradients."""
        model = Problem(rng).network(student)
        results = [student.class_probabilities(model, noise(rng, 3, 4)) for _ in range(2)]
        assert not any(getattr(result, "requires_grad", False) for result in results)
        assert not np.array_equal(*map(as_array, results)), "the result does not depend on X"


@question("training_step")
class TestTrainingStep:
    def assert_step(self, student, reference, problem, parts, learning_rate, **settings):
        actual, expected = (problem.train(side, learning_rate, **settings) for side in [student, reference])
        for part in parts:
            assert_same(actual[part], expected[part], rtol=1e-3, atol=1e-4, what=part)

    def test_loss(self, student, reference, rng):
        """Returns the mean cross-entropy of the batch, from before the step."""
        self.assert_step(student, reference, Problem(rng), ["loss"], 0.5)

    @points(2)
    def test_gradients(self, student, reference, rng):
        """Leaves the gradient of the batch's loss in each parameter's `.grad`."""
        self.assert_step(student, reference, Problem(rng, inputs=3, classes=5), ["gradients"], 0.3)

    @points(2)
    def test_update(self, student, reference, rng):
        """Moves every parameter against its gradient, scaled by the learning rate."""
        for learning_rate in [0.05, 0.8]:
            self.assert_step(student, reference, Problem(rng), ["parameters"], learning_rate)

    def test_second_step(self, student, reference, rng):
        """A second step is not affected by the gradients of the first."""
        self.assert_step(student, reference, Problem(rng), ["loss", "parameters"], 0.2, steps=2)

    def test_training_mode(self, student, reference, rng):
        """Switches dropout on in a model that arrives in evaluation mode."""
        # A rate of 1 drops every hidden value, so the step does not depend on chance.
        self.assert_step(student, reference, Problem(rng), ["loss", "parameters"], 0.2, dropout=1.0, training=False)

    def test_large_logits(self, student, reference, rng):
        """The loss and the step are right where the model is very sure, and wrong."""
        self.assert_step(student, reference, Problem(rng, scale=900), ["loss", "parameters"], 0.2)


@question("calibration_error")
class TestCalibrationError:
    def assert_error(self, student, reference, confidences, right, n_bins, classes=3):
        """The predicted class takes each confidence, and the other classes share the rest."""
        predicted = np.arange(len(right)) % classes
        top = np.array(confidences)[:, None]
        rows = np.where(np.eye(classes)[predicted], top, (1 - top) / (classes - 1))
        y = np.where(right, predicted, (predicted + 1) % classes)
        assert_agree(student, reference, lambda side: side.calibration_error(tensor(rows), torch.tensor(y), n_bins))

    @points(2)
    def test_bins(self, student, reference):
        """Weights each bin's gap by its share of the examples, whether the model is too sure there or too unsure."""
        confidences = [0.93, 0.27, 0.55, 0.84, 0.36, 0.97, 0.71, 0.88, 0.45, 0.63, 0.13, 0.82]
        right = [0, 1, 0, 1, 1, 1, 1, 0, 0, 1, 1, 0]
        for n_bins in [5, 3, 1]:
            self.assert_error(student, reference, confidences, right, n_bins, classes=9)

    def test_empty_bins(self, student, reference):
        """An empty bin adds nothing."""
        self.assert_error(student, reference, [0.52, 0.95, 0.57, 0.93, 0.66], [1, 0, 1, 1, 0], 10)
        self.assert_error(student, reference, [0.73], [0], 5, classes=2)

    def test_edges(self, student, reference):
        """A confidence on the edge between two bins belongs to the lower one, and a confidence of 1 to the last."""
        # Quarters are exact in floating point, so rounding moves nothing across an edge.
        self.assert_error(student, reference, [0.5, 0.4, 0.6, 0.75, 0.8, 1, 1], [1, 1, 0, 0, 1, 0, 1], 4)
