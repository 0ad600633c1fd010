"""Finding what students handed in, and matching it to the assignment."""

from autograder.intake.folders import find_submissions, list_students, read_submission
from autograder.intake.work import read_work

__all__ = ["find_submissions", "list_students", "read_submission", "read_work"]
