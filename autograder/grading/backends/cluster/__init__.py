"""The same jobs on a Dask cluster. Workers get the assignment as bytes, so they need no shared disk."""
