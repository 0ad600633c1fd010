"""Where a submission runs: forked and sealed, in one plain process, or on a cluster."""
