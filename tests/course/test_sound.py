"""What the shipped course promises beyond `autograder validate`, which CI runs on it."""

from collections import Counter
from importlib.util import find_spec
from inspect import ismodule
from pkgutil import resolve_name

import pytest

from autograder.candidate.libraries import ForbiddenObjects
from autograder.course import assignment_names, load_assignment
from autograder.grading.script import plan_for
from tests.course.references import COURSE


@pytest.fixture(scope="module", params=assignment_names(COURSE))
def assignment(request):
    return load_assignment(COURSE, request.param)


def test_every_question_has_two_mistakes_and_an_alternative(assignment):
    coded = [question.name for question in assignment.questions if not question.manual]
    for variants, least in ((assignment.mistakes, 2), (assignment.alternatives, 1)):
        counts = Counter(question for variant in variants for question in variant.questions)
        assert [name for name in coded if counts[name] < least] == []
    assert [mistake.name for mistake in assignment.mistakes if not mistake.hint] == []


def test_every_rule_names_something_that_can_be_seen(assignment):
    for rule in plan_for(assignment).forbidden:
        if find_spec(rule.partition(".")[0]):
            target = resolve_name(rule)
            offered = [getattr(target, name) for name in dir(target)] if ismodule(target) else [target]
            objects = ForbiddenObjects([rule])
            assert any(objects.rules_against(each) for each in offered if callable(each)), rule
