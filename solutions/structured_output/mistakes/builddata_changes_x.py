"""You write into `X`. A row of an array is a view of it, so copy the row before you fill the gap."""

import numpy as np


def builddata(X, Y):
    XZ, T = [], []
    for row, true in zip(X, Y, strict=True):
        gap = list(row).index("?")
        for letter in "ATCG":
            row[gap] = letter
            XZ.append(list(row))
            T.append(1 if letter == true else -1)
    return np.array(XZ), np.array(T)
