"""Finding what students handed in, and matching it to the assignment."""

from autograder.intake.choose.work import read_work
from autograder.intake.files.folders import find_submissions, list_students, read_submission

__all__ = ["find_submissions", "list_students", "read_submission", "read_work"]
