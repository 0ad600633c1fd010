"""The target of a wrong candidate is -1, not 0."""

import numpy as np


def builddata(X, Y):
    XZ = [np.where(row == "?", letter, row) for row in X for letter in "ATCG"]
    return np.array(XZ), np.array([int(letter == true) for true in Y for letter in "ATCG"])
