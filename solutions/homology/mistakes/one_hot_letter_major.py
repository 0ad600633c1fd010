"""Your columns are grouped by amino acid. They should be grouped by position: column 20 * p + a."""

import numpy as np


def one_hot(sequences, length=150):
    encoded = np.zeros((len(sequences), 20, length))
    for i, sequence in enumerate(sequences):
        for p, letter in enumerate(sequence[:length]):
            if letter in AMINO_ACIDS:
                encoded[i, AMINO_ACIDS.index(letter), p] = 1
    return encoded.reshape(len(sequences), -1)
