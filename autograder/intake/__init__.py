"""Finding what students handed in, and matching it to the assignment."""

from autograder.intake.choose.work import keep_only, read_work
from autograder.intake.files.students import find_submissions, list_students, read_submission

__all__ = ["find_submissions", "keep_only", "list_students", "read_submission", "read_work"]
