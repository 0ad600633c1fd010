"""Splits clusters from the root down, and numbers them from 1."""


def cut_dendrogram(Z, n_clusters):
    n = len(Z) + 1

    def leaves(cluster):
        return [cluster] if cluster < n else [leaf for part in Z[cluster - n, :2] for leaf in leaves(int(part))]

    clusters = [2 * n - 2]
    while len(clusters) < n_clusters:
        clusters = sorted(clusters[:-1] + [int(part) for part in Z[clusters[-1] - n, :2]])
    labels = {leaf: label for label, cluster in enumerate(clusters, start=1) for leaf in leaves(cluster)}
    return [labels[point] for point in range(n)]
