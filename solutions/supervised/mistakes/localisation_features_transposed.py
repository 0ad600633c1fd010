"""Your matrix is transposed: each sequence is a row, and each feature a column."""

import numpy as np


def localisation_features(sequences):
    return np.array([[n_terminal_hydrophobicity(s) for s in sequences], [residue_share(s, "KR") for s in sequences]])
