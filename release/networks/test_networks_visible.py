"""The notebook's worked examples, and a few more."""

import numpy as np
import pytest
import torch

from autograder.testing import assert_same


def count_parameters(model):
    return sum(parameter.numel() for parameter in model.parameters())


@pytest.mark.question("sigmoid")
def test_sigmoid(student):
    """Gives the worked example's values."""
    assert_same(student.sigmoid(torch.tensor([0.0, 2.0, -2.0])), [0.5, 0.881, 0.119], atol=1e-3)


@pytest.mark.question("sigmoid")
def test_sigmoid_of_large_inputs(student):
    """Gives 0 for -100 and 1 for 100."""
    assert_same(student.sigmoid(torch.tensor([-100.0, 100.0])), [0.0, 1.0], atol=1e-3)


@pytest.mark.question("tanh")
def test_tanh(student):
    """Gives the worked example's values, and 1 for a large input."""
    assert_same(student.tanh(torch.tensor([0.0, 1.0, -1.0, 100.0])), [0.0, 0.762, -0.762, 1.0], atol=1e-3)


@pytest.mark.question("relu")
def test_relu(student):
    """Gives the worked example's values, and leaves its argument unchanged."""
    z = torch.tensor([-2.0, 0.0, 3.0])
    assert_same(student.relu(z), [0.0, 0.0, 3.0])
    assert_same(z, [-2.0, 0.0, 3.0], what="z after the call")


@pytest.mark.question("softmax")
def test_softmax(student):
    """Gives the worked example's probabilities, for one row and for a batch of two."""
    expected = [0.090, 0.245, 0.665]
    assert_same(student.softmax(torch.tensor([0.0, 1.0, 2.0])), expected, atol=1e-3)
    assert_same(student.softmax(torch.tensor([500.0, 501.0, 502.0])), expected, atol=1e-3)
    assert_same(student.softmax(torch.tensor([[0.0, 1.0, 2.0], [500, 501, 502]])), [expected, expected], atol=1e-3)


@pytest.mark.question("PatternClassifier")
def test_pattern_classifier(student):
    """Has 50 parameters, and gives the worked example's logits."""
    model = student.PatternClassifier()
    model.load_perceptrons(np.arange(50.0).reshape(5, 10))
    logits = model(torch.tensor([[0.0] * 9, [1.0] + [0.0] * 8]))
    assert_same(logits, [[0.0, 10, 20, 30, 40], [1, 21, 41, 61, 81]], what="logits")
    assert_same(count_parameters(model), 50, what="number of parameters")


@pytest.mark.question("SubcellularLocalizationClassifier")
def test_subcellular_classifier(student):
    """Has 192,389 parameters, gives five logits for each row, and is random only in training mode."""
    model, X = student.SubcellularLocalizationClassifier(), torch.ones(4, 3000)
    model.train()
    first, second = model(X).detach(), model(X).detach()
    assert_same(tuple(first.shape), (4, 5), what="shape of the logits")
    assert_same(count_parameters(model), 192_389, what="number of parameters")
    assert not torch.equal(first, second), "two calls in training mode gave the same logits: is dropout applied?"
    model.eval()
    assert_same(model(X).detach(), model(X).detach(), what="logits of a second call in evaluation mode")


@pytest.mark.question("SubcellularLocalizationClassifier")
def test_subcellular_classifier_logits(student):
    """With all parameters 1, an input of -1 turns every hidden unit off, so each logit is its bias, 1."""
    model, X = student.SubcellularLocalizationClassifier(), -torch.ones(2, 3000)
    model(X)  # a lazy layer makes its parameters at the first call
    model.load_state_dict(
        {name: torch.ones(tuple(value.shape)) for name, value in model.named_parameters()}, strict=False
    )
    model.train()
    assert_same(model(X).detach(), np.ones((2, 5)), what="logits")


@pytest.mark.question("class_probabilities")
def test_class_probabilities(student):
    """Gives the worked example's probabilities, which do not track gradients."""
    nn = student.torch.nn
    model = nn.Sequential(nn.Linear(1, 3), nn.Dropout(0.5))
    model.load_state_dict({"0.weight": torch.zeros(3, 1), "0.bias": torch.tensor([0.0, 1.0, 2.0])})
    result = student.class_probabilities(model, torch.ones(2, 1))
    assert_same(result, [[0.090, 0.245, 0.665]] * 2, atol=1e-3)
    assert not getattr(result, "requires_grad", False), "the result tracks gradients"


@pytest.mark.question("training_step")
def test_training_step(student):
    """Gives the worked example's loss, gradients and new parameters."""
    model = student.torch.nn.Linear(1, 2)
    model.load_state_dict({"weight": torch.zeros(2, 1), "bias": torch.zeros(2)})
    loss = student.training_step(model, torch.tensor([[2.0]]), torch.tensor([0]), 0.1)
    assert_same(loss, 0.693, atol=1e-3, what="loss")
    assert_same(model.bias.grad, [-0.5, 0.5], what="gradient of the biases")
    assert_same(model.weight.grad, [[-1.0], [1.0]], what="gradient of the weights")
    assert_same(model.bias.detach(), [0.05, -0.05], what="biases after the step")
    assert_same(model.weight.detach(), [[0.1], [-0.1]], what="weights after the step")


@pytest.mark.question("training_step")
def test_training_step_clears_gradients(student):
    """After two steps with a learning rate of 0, the gradients are still the worked example's."""
    model = student.torch.nn.Linear(1, 2)
    model.load_state_dict({"weight": torch.zeros(2, 1), "bias": torch.zeros(2)})
    for _ in range(2):
        student.training_step(model, torch.tensor([[2.0]]), torch.tensor([0]), 0.0)
    assert_same(model.bias.grad, [-0.5, 0.5], what="gradient of the biases")


@pytest.mark.question("calibration_error")
def test_calibration_error(student):
    """Gives the worked example's error."""
    rows = torch.tensor([[0.6, 0.4], [0.75, 0.25], [0.9, 0.1], [0.2, 0.8], [1.0, 0.0]])
    assert_same(student.calibration_error(rows, torch.tensor([0, 0, 1, 1, 0]), 4), 0.27, atol=1e-4)
