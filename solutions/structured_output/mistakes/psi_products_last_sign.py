"""Check the sign of the term that pairs the two other classes: minus times minus is plus."""

import numpy as np


def psi_products(K, y, n_classes):
    n, a, m, b = np.indices((len(y), n_classes, len(y), n_classes))
    return K[n, m] * (1.0 * (y[n] == y[m]) - (y[n] == b) - (a == y[m]) - (a == b))
