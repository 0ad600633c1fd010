"""Solves the linear system, in float32, and returns an array."""

import numpy as np


def least_squares(x, y):
    design = np.column_stack([np.ones(len(x)), x])
    return np.linalg.lstsq(design.astype(np.float32), y.astype(np.float32), rcond=None)[0]
