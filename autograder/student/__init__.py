"""All that a student's install runs: `check` and `submit`."""
