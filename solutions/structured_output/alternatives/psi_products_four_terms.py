"""Four values of the structured kernel, over all pairs of an example and a class."""

import numpy as np


def psi_products(K, y, n_classes):
    example, other = np.divmod(np.arange(len(y) * n_classes), n_classes)
    true = y[example]

    def k(first, second):
        return np.asarray(structured_kernel(K[np.ix_(example, example)], first, second))

    products = k(true, true) - k(true, other) - k(other, true) + k(other, other)
    return products.reshape(len(y), n_classes, len(y), n_classes)
