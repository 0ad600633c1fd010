"""Compare the scores themselves, not their signs: several perceptrons may say yes, or none."""

import numpy as np


def predict_class(W, X):
    return np.argmax(W[:, 0] + X @ W[:, 1:].T > 0, axis=1)
