"""Otter's test cases as checks. They find the student's names as test cells do, through `examiner/cells/`."""
