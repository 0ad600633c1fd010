"""The library's messages name commands and options. Here they name the app's own controls."""

import re

_CONTROLS = {
    r"--above-max": "“Allow more than the maximum” in an override",
    r"--column": "“LMS column”",
    r"--missing-zero": "“Give 0 in the LMS”",
    r"--out-of": "“Convert points to”",
    r"--scale": "“Convert points to the LMS's maximum”",
    r"[Rr]un `autograder deadline \S+ --timezone \S+`": "set the time zone under “Deadline”",
    r"`autograder deadline \S+ --timezone \S+`": "“Deadline” on its page",
    r"Run `autograder grade \S+`": "Press “Grade” on its page",
    r"run `autograder grade \S+`": "press “Grade” on the assignment's page",
    r"`autograder grade \S+ \S+`": "“LMS zip” under “Grade”",
    r"`autograder history`": "Each student's page",
    r"`autograder override`": "“Override” on the student's page",
    r"`autograder roster FILE`": "“Read the list” under “People”",
    r"Run `autograder roster` on it": "Read it under “People”",
    r"`(autograder [^`]+)`": r"`\1` (in a terminal, in the course folder)",
}


def for_the_web(message: str) -> str:
    for pattern, control in _CONTROLS.items():
        message = re.sub(rf"(?<![\w-]){pattern}(?![\w-])", control, message)
    return message
