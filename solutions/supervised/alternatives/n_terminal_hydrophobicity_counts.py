"""Weights each amino acid by its count, in float32."""

import numpy as np


def n_terminal_hydrophobicity(sequence, window=25):
    start = sequence[:window]
    return np.float32(sum(start.count(letter) * h for letter, h in KYTE_DOOLITTLE.items()) / max(len(start), 1))
