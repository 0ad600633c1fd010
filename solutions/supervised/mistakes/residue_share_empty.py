"""An empty sequence has length 0, so handle it before you divide."""


def residue_share(sequence, residues):
    return sum(letter in residues for letter in sequence) / len(sequence)
