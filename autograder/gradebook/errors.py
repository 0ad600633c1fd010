"""A slip in what the user typed, as opposed to a job that the course or the machine does not allow."""

from autograder.errors import AutograderError


class WrongCall(AutograderError):
    """A value that cannot be read, or options that do not go together. The command exits 2."""
