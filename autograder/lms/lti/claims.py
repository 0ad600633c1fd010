"""The names that the LTI specifications fix, and what a person's roles mean here."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto

SPEC = "https://purl.imsglobal.org/spec/"
READ_COLUMNS = SPEC + "lti-ags/scope/lineitem.readonly"
READ_GRADES = SPEC + "lti-ags/scope/result.readonly"
SEND_GRADES = SPEC + "lti-ags/scope/score"
READ_MEMBERS = SPEC + "lti-nrps/scope/contextmembership.readonly"
SCOPES = [READ_COLUMNS, READ_GRADES, SEND_GRADES, READ_MEMBERS]

_IN_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEACHING_ASSISTANT = _IN_COURSE + "/Instructor#TeachingAssistant"
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


class CourseRole(Enum):
    LEARNER = auto()
    ASSISTANT = auto()
    INSTRUCTOR = auto()


def course_role(roles: Iterable[str]) -> CourseRole | None:
    """The least of a person's roles in the course. Being an instructor or administrator elsewhere counts for nothing.

    None is for everybody else, such as an observer or Canvas's test student.
    """
    roles = set(roles)
    # Moodle's class list has short names. A sub-role, such as Instructor#Grader, follows the main role.
    held = {
        role.removeprefix(_IN_COURSE).lstrip("#/") for role in roles if role.startswith(_IN_COURSE) or role.isalpha()
    }
    if _TEST_USER in roles:
        return None
    if held & {"Learner", "Learner#Learner"}:
        return CourseRole.LEARNER
    if any("TeachingAssistant" in role or role == "Instructor#Grader" for role in held):
        return CourseRole.ASSISTANT
    return CourseRole.INSTRUCTOR if "Instructor" in held else None
