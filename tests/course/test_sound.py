"""What the shipped course promises beyond `autograder validate`, which CI runs on it."""

from collections import Counter

import pytest

from autograder.course import assignment_names, load_assignment
from autograder.course.model import Role
from autograder.course.rules import Code, Rulebook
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


def test_every_rule_catches_its_call_and_spares_the_notebooks_own_cells(assignment):
    rulebook = Rulebook(assignment)
    # As in a student's session, where every cell has been run.
    session = [Code(c.source) for c in assignment.templates[0].cells if c.role in (Role.GIVEN, Role.TRY_IT)]
    session.append(Code(assignment.reference["reference.py"].decode()))
    assert rulebook.breaches(session) == {}
    for number, question in enumerate(question for question in assignment.questions if not question.manual):
        for name in (*(() if number else assignment.settings.forbid), *question.rules.forbid):
            call = f"x.{name.rpartition('.')[2]}()" if ".Tensor." in name else f"{name}(x)"
            answer = f"import {name.partition('.')[0]}\ndef {question.name}(x):\n    return {call}"
            assert list(rulebook.breaches([*session, Code(answer)])) == [question.name]
