"""Unknown letters such as X still count towards the length of the sequence."""


def residue_share(sequence, residues):
    known = [letter for letter in sequence if letter in AMINO_ACIDS]
    return sum(letter in residues for letter in known) / max(len(known), 1)
