"""Calls between a trusted process and one that runs a student's code. Knows nothing about courses."""
