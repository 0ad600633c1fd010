"""Your result follows the lines of the table. It should follow `accessions`."""

import numpy as np


def read_clusters(table, accessions):
    return np.unique([line.split("\t")[0] for line in table.splitlines()[1:]], return_inverse=True)[1]
