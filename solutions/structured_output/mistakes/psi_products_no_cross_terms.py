"""A product of two differences has four terms. You have left out the two that pair a true class with another class."""

import numpy as np


def psi_products(K, y, n_classes):
    n, a, m, b = np.indices((len(y), n_classes, len(y), n_classes))
    return K[n, m] * (y[n] == y[m]) + K[n, m] * (a == b)
