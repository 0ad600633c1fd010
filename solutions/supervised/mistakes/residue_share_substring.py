"""`residues` is a set of single letters. You are counting it as one substring."""


def residue_share(sequence, residues):
    return sequence.count(residues) / max(len(sequence), 1)
