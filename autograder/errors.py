"""The errors that users are meant to read."""


class AutograderError(Exception):
    """The job cannot be done. The message names the file, the cause and the way on."""


class UnclearSubmission(AutograderError):
    """There is no safe reading of what a student handed in, so they are held rather than given a zero."""


class WrongCall(AutograderError):
    """A value that cannot be read, or options that do not go together. The command exits 2."""
