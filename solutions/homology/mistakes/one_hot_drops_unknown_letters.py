"""Removing an unknown letter shifts the rest of the sequence. It should keep its position, with a block of zeros."""

import numpy as np


def one_hot(sequences, length=150):
    encoded = np.zeros((len(sequences), 20 * length))
    for i, sequence in enumerate(sequences):
        for p, letter in enumerate([letter for letter in sequence if letter in AMINO_ACIDS][:length]):
            encoded[i, 20 * p + AMINO_ACIDS.index(letter)] = 1
    return encoded
