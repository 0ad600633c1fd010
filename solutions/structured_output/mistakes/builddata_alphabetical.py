"""Your candidates are in alphabetical order. The order should be A, T, C, G, as in `LETTERS`."""

import numpy as np


def builddata(X, Y):
    XZ = [np.where(row == "?", letter, row) for row in X for letter in "ACGT"]
    return np.array(XZ), np.array([1 if letter == true else -1 for true in Y for letter in "ACGT"])
