"""Overwrites K, which the contract does not forbid."""

import numpy as np


def structured_kernel(K, y1, y2):
    K[np.not_equal.outer(y1, y2)] = 0
    return K
