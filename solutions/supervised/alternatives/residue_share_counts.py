"""Adds up one count for each wanted letter."""


def residue_share(sequence, residues):
    return sum(map(sequence.count, residues)) / len(sequence) if sequence else 0
