"""You give the share of training proteins that have a held-out homolog. It should be the other way round."""

import numpy as np


def leakage(groups, train, held_out):
    return np.isin(groups[train], groups[held_out]).mean()
