"""Plain lists of booleans."""


def one_hot(sequences, length=150):
    return [[sequence[p : p + 1] == acid for p in range(length) for acid in AMINO_ACIDS] for sequence in sequences]
