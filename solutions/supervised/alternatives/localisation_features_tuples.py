"""Adds the shares of K and of R, and returns a list of tuples."""


def localisation_features(sequences):
    return [(n_terminal_hydrophobicity(s, 25), residue_share(s, "K") + residue_share(s, "R")) for s in sequences]
