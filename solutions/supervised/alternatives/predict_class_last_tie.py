"""Takes the last of tied classes, and returns a list."""

import numpy as np


def predict_class(W, X):
    return [max((np.dot(weights, [1, *row]), c) for c, weights in enumerate(W))[1] for row in X]
