"""Class lists and submissions in from a learning management system, and grades and feedback back out to it."""

UPLOAD_FORMATS = ("canvas", "moodle", "blackboard", "brightspace")
FEEDBACK_FORMATS = ("moodle-feedback", "brightspace-feedback")
FORMATS = {
    "scores": "A row for each student and question, with the final points beside it.",
    "wide": "A row for each student, with each question's points, the late penalty and the final points.",
    "nbgrader": "The columns that `nbgrader export` writes.",
    "canvas": "Final points, to import in Canvas under Grades, Import.",
    "moodle": "Final points, to upload in Moodle as the grading worksheet, or under Grades, Import.",
    "blackboard": "Final points, to upload in Blackboard under Work Offline.",
    "brightspace": "Final points, to import in Brightspace under Grades, Import.",
    "moodle-feedback": "A zip of feedback pages, for Moodle's “Upload multiple feedback files in a zip”.",
    "brightspace-feedback": "A zip of feedback pages, for Brightspace's “Add Feedback Files”.",
}
