"""Calls between a trusted process and one that runs a student's code. Knows nothing about courses."""

OUT_OF_MEMORY = "it ran out of memory"
OUT_OF_MEMORY_STATUS = 71  # how a candidate exits that has no room left even to say so
