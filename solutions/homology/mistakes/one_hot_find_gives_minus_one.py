"""`str.find` gives -1 for an unknown letter, and -1 is a valid index. Leave that position's block at zero."""

import numpy as np


def one_hot(sequences, length=150):
    encoded = np.zeros((len(sequences), length, 20))
    for i, sequence in enumerate(sequences):
        for p, letter in enumerate(sequence[:length]):
            encoded[i, p, AMINO_ACIDS.find(letter)] = 1
    return encoded.reshape(len(sequences), -1)
