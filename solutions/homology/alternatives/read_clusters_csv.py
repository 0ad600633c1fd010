"""Reads the table by its header's names."""

import csv


def read_clusters(table, accessions):
    rows = list(csv.DictReader(table.splitlines(), delimiter="\t"))
    representatives = sorted({row["representative"] for row in rows})
    cluster_of = {row["member"]: representatives.index(row["representative"]) for row in rows}
    return [cluster_of[accession] for accession in accessions]
