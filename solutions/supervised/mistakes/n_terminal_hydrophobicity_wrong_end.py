"""The N-terminus is the start of the sequence, not its end."""


def n_terminal_hydrophobicity(sequence, window=25):
    values = [KYTE_DOOLITTLE.get(letter, 0) for letter in sequence[-window:]]
    return sum(values) / max(len(values), 1)
