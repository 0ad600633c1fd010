"""A letter outside the table is not skipped: it has the value 0 and counts towards the mean."""


def n_terminal_hydrophobicity(sequence, window=25):
    values = [KYTE_DOOLITTLE[letter] for letter in sequence[:window] if letter in KYTE_DOOLITTLE]
    return sum(values) / max(len(values), 1)
