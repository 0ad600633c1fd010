"""The noisy 3×3 patterns, built independently of the notebooks."""

import numpy as np


def pattern_sets():
    """The training, validation and test sets, each as (X, y)."""
    row, diagonal = np.outer([0, 1, 0], [1, 1, 1]), np.eye(3)
    patterns = 2 * np.reshape([row, row.T, diagonal, diagonal[::-1], row | row.T], (5, 9)) - 1
    rng = np.random.RandomState(1)
    labels = [np.repeat(np.arange(5), n) for n in [20, 20, 40]]
    return [(patterns[y] + rng.normal(0, 0.8, (len(y), 9)), y) for y in labels]
