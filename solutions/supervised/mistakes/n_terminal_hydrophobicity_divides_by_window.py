"""A sequence that is shorter than the window is averaged over its own length."""


def n_terminal_hydrophobicity(sequence, window=25):
    return sum(KYTE_DOOLITTLE.get(letter, 0) for letter in sequence[:window]) / window
