"""The errors and notes that users are meant to read.

Each has a cause, which is the same for everybody, and a way on, which depends on who reads it: an option of a command
means nothing in a browser, and "ask for the notebook" means nothing to the student who sent it.
"""

from __future__ import annotations

from enum import Enum, auto
from typing import Self


class Reader(Enum):
    TERMINAL = auto()  # an instructor at the command line, or in Python
    BROWSER = auto()  # an instructor or a marker in the web app
    STUDENT = auto()  # the student whose work it is about


class Message(str):
    """A cause with a way on for each reader. As a plain string, it is what the command line prints.

    `browser` replaces `way_on` in the web app. A student is told the cause and `student`, never the instructor's way
    on. Storing a message, or joining it other than by `joined`, keeps only the plain string.
    """

    cause: str
    versions: dict[Reader, str]

    def __new__(cls, cause: str, way_on: str = "", *, browser: str | None = None, student: str = "") -> Self:
        ways = {
            Reader.TERMINAL: way_on,
            Reader.BROWSER: way_on if browser is None else browser,
            Reader.STUDENT: student,
        }
        versions = {reader: " ".join(filter(None, (cause, way))) for reader, way in ways.items()}
        message = super().__new__(cls, versions[Reader.TERMINAL])
        message.cause, message.versions = cause, versions
        return message


def joined(*parts: str, separator: str = " ") -> Message:
    """Sentences and messages as one message, in which each reader finds their own version of every part."""
    message = Message(separator.join(filter(None, parts)))
    message.versions = {
        reader: separator.join(filter(None, (worded_for(reader, p) for p in parts))) for reader in Reader
    }
    return message


class AutograderError(Exception):
    """The job cannot be done. It takes the arguments of `Message`, which name the file, the cause and the way on."""

    def __init__(self, cause: str, way_on: str = "", *, browser: str | None = None, student: str = "") -> None:
        self.message = cause if isinstance(cause, Message) else Message(cause, way_on, browser=browser, student=student)
        super().__init__(str(self.message))


class UnclearSubmission(AutograderError):
    """There is no safe reading of what a student handed in, so they are held rather than given a zero."""


class WrongAssignment(AutograderError):
    """A folder or download holds another assignment's submissions, so none of it was stored."""


class NothingToGrade(UnclearSubmission):
    """A submission surely holds no answers, as with a PDF alone. It is held, but never displaces an earlier attempt."""


class WrongCall(AutograderError):
    """A value that cannot be read, or options that do not go together. The command exits 2."""


def worded_for(reader: Reader, said: str | Exception) -> str:
    """An error or a note, with the way on that this reader can take."""
    message = said.message if isinstance(said, AutograderError) else said
    return message.versions[reader] if isinstance(message, Message) else str(message)
