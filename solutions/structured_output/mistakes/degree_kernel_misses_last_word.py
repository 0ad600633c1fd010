"""You leave out the last word. A sequence of length L has L - degree + 1 words."""

import numpy as np


def degree_kernel(A, B, degree):
    equal, kernel = A[:, None] == B, np.zeros((len(A), len(B)))
    for start in range(A.shape[1] - degree):
        kernel += equal[:, :, start : start + degree].all(axis=2)
    return kernel
