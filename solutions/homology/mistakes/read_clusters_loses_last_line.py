"""You drop the last line when the table does not end in a newline. `str.splitlines` handles both cases."""

import numpy as np


def read_clusters(table, accessions):
    representative_of = dict(line.split("\t")[::-1] for line in table.split("\n")[1:-1])
    return np.unique([representative_of.get(name, name) for name in accessions], return_inverse=True)[1]
