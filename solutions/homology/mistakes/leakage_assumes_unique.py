"""Several proteins can share a cluster, so the labels that you compare are not unique."""

import numpy as np


def leakage(groups, train, held_out):
    return np.isin(groups[held_out], groups[train], assume_unique=True).mean()
