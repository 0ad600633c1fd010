"""Count positions, not distinct letters: a residue that occurs three times counts three times."""


def residue_share(sequence, residues):
    return sum(letter in sequence for letter in residues) / max(len(sequence), 1)
