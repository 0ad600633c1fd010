import numpy as np
import pytest
from model import predict

from autograder.testing import as_array, score_on_scale


@pytest.mark.points(10)
def test_accuracy(rng):
    points = np.vstack([rng.normal(size=(200, 2)), np.zeros((50, 2))])
    classes = points @ [2, -1] > 0
    accuracy = np.mean(as_array(predict(points), shape=classes.shape) == classes)
    score_on_scale(accuracy, zero_at=0.6, full_at=0.95)
