"""Confined processes, forked from warm parents. Knows nothing about courses."""
