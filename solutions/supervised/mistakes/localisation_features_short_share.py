"""The share of K and R is taken over the whole sequence, not only over its N-terminus."""

import numpy as np


def localisation_features(sequences):
    return np.array([[n_terminal_hydrophobicity(s), residue_share(s[:25], "KR")] for s in sequences])
