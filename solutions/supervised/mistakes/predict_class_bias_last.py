"""The bias is the first column of W, not the last."""

import numpy as np


def predict_class(W, X):
    return np.argmax(X @ W[:, :-1].T + W[:, -1], axis=1)
