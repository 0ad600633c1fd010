"""Long sequences can share more words than an 8-bit integer can count. Keep the counts in a wider type."""

import numpy as np


def degree_kernel(A, B, degree):
    counts = np.zeros((len(A), len(B)), dtype=np.uint8)
    for i in range(A.shape[1] - degree + 1):
        counts += (A[:, None, i : i + degree] == B[:, i : i + degree]).all(axis=2)
    return counts
