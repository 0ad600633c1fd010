"""The signed answer with which an instructor's choice of an assignment becomes an activity in the LMS."""

from __future__ import annotations

from typing import Any

from pylti1p3.deep_link import DeepLink

from autograder.lms.lti.claims import SPEC
from autograder.lms.lti.launch import Launch
from autograder.lms.lti.records import LtiRecords
from autograder.lms.lti.registration import Tool

USUAL_MAXIMUM = 100  # for an assignment whose points are not known yet. Grades are converted to it.


def choice_of(records: LtiRecords, tool: Tool, launch: Launch, name: str, title: str) -> str:
    """The token to post to the launch's return address."""
    settings: Any = launch.deep_linking
    maximum = float(records.book.scheme(name).max_points or USUAL_MAXIMUM)
    activity = {
        "type": "ltiResourceLink",
        "title": title,
        "url": tool.address("launch"),
        "custom": {"assignment": name},
        "lineItem": {"scoreMaximum": maximum, "label": title, "resourceId": name},
    }
    if "window" in settings["accept_presentation_document_targets"]:
        activity["window"] = {"targetName": "_blank"}
    link = DeepLink(records.registration(launch.platform), launch.course.deployment, settings)
    message = link.get_message_jwt([]) | {SPEC + "lti-dl/claim/content_items": [activity]}
    return str(link.encode_jwt({claim: value for claim, value in message.items() if value is not None}))
