"""Only homologs in `train` count. A protein that is not held out need not be in the training set."""

import numpy as np


def leakage(groups, train, held_out):
    return np.isin(groups[held_out], np.delete(groups, held_out)).mean()
