"""You count clusters. Count the held-out proteins: two in the same cluster count as two."""


def leakage(groups, train, held_out):
    return len(set(groups[held_out]) & set(groups[train])) / len(set(groups[held_out]))
