"""You number the clusters as they appear in the table. Sort the representatives first."""

import numpy as np


def read_clusters(table, accessions):
    numbers, cluster_of = {}, {}
    for line in table.splitlines()[1:]:
        representative, member = line.split("\t")
        cluster_of[member] = numbers.setdefault(representative, len(numbers))
    return np.array([cluster_of[accession] for accession in accessions])
