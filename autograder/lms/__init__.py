"""Class lists and submissions in from a learning management system, and grades and feedback back out to it."""

UPLOAD_FORMATS = ("canvas", "moodle", "blackboard", "brightspace")
FEEDBACK_FORMATS = ("moodle-feedback", "brightspace-feedback")
FORMATS = ("scores", "wide", "nbgrader", *UPLOAD_FORMATS, *FEEDBACK_FORMATS)
