"""You list all the A candidates first, then all the T candidates. The four of one sequence should be consecutive."""

import numpy as np


def builddata(X, Y):
    XZ = np.vstack([np.where(X == "?", letter, X) for letter in "ATCG"])
    return XZ, np.concatenate([np.where(letter == Y, 1, -1) for letter in "ATCG"])
