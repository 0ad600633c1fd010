"""Revealing hidden cases in the web app, and the links of a feedback page."""

from datetime import timedelta

import autograder
from autograder.gradebook.times import now


def test_cases_are_revealed_on_request_and_only_while_nobody_can_hand_in(idle_school):
    school, prof, cyd = idle_school, idle_school.instructor(), idle_school.student("cyd")

    def is_revealed():
        return "The hidden case" in cyd.text("/work/lab/feedback")

    autograder.deadline("lab", due=now() + timedelta(hours=1), timezone="UTC", course=school.course)
    prof.agree("/class/lab/stage", "Publish and reveal hidden cases", stage="published")
    assert not is_revealed() and "the class can hand in until" in prof.text("/class/lab")
    autograder.deadline("lab", due=now(), course=school.course)
    assert is_revealed()
    until = f"{now() + timedelta(days=2):%Y-%m-%dT%H:%M}"
    assert "keep what they have seen" in prof.said("/class/lab/student/extend?id=ben", until=until, reason="ill")
    assert not is_revealed() and "once nobody in the class can still hand in" in cyd.text("/work/lab/feedback")
    autograder.extend("lab", "ben", clear=True, reason="well again", course=school.course)
    assert "no question" in prof.said("/class/lab/reveal") and not is_revealed()
    assert "of double" in prof.said("/class/lab/reveal", questions="double") and is_revealed()
    assert cyd.post("/class/lab/reveal", all="on").status_code in (403, 404)

    assert 'href="/work/lab?regrade=double#regrade"' in cyd.text("/work/lab/feedback")
    assert '<option value="double" selected>' in cyd.text("/work/lab?regrade=double")
