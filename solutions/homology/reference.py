import numpy as np


def one_hot(sequences, length=150):
    padded = np.array([list(sequence[:length].ljust(length)) for sequence in sequences])
    return np.array([np.ravel(letters[:, None] == list(AMINO_ACIDS)) for letters in padded], dtype=float)


def read_clusters(table, accessions):
    _, *lines = table.splitlines()
    representative_of = {member: representative for representative, member in map(str.split, lines)}
    representatives = [representative_of[accession] for accession in accessions]
    return np.searchsorted(np.unique(representatives), representatives)


def leakage(groups, train, held_out):
    return np.isin(groups[held_out], groups[train]).mean()


def held_out_accuracy(X, y, train, held_out):
    return make_baseline().fit(X[train], y[train]).score(X[held_out], y[held_out])


def stratified_folds(y, k, seed=0):
    shuffled = np.random.RandomState(seed).permutation(len(y))
    by_class = sorted(shuffled, key=lambda example: y[example])
    return np.argsort(by_class) % k


def homology_split(y, groups, fractions=(0.70, 0.15, 0.15), seed=0):
    rng = np.random.RandomState(seed)
    wanting = np.outer(np.bincount(y), fractions)
    splits = [], [], []
    for cluster in rng.permutation(np.unique(groups)):
        members = np.flatnonzero(groups == cluster)
        deficits = wanting[np.unique(y[members])].sum(axis=0) / np.multiply(len(y), fractions)
        chosen = rng.choice(np.flatnonzero(np.isclose(deficits, deficits.max())))
        wanting[:, chosen] -= np.bincount(y[members], minlength=len(wanting))
        splits[chosen].extend(members)
    return tuple(np.sort(split) for split in splits)
