"""Checks that the reference passes over any bridge, but that tell right from wrong only over the right one."""

import pytest

from tests.engine.courses import answer, grader_for, native_course, script, statuses

BOX = "class {name}:\n    def __init__(self, items): self.items = {kept}\n    def add(self, x): self.items.append(x)"
# The test's body, a right answer, a wrong one.
SHARING = {
    "identity": ("assert f(1) is not f(1)", "def {name}(x): return [x]", "{name} = functools.cache(lambda x: [x])"),
    "changed_result": (
        "f(1).append(2); assert f(1) == [1]",
        "def {name}(x): return [x]",
        "{name} = functools.cache(lambda x: [x])",
    ),
    "changed_argument": (
        "items = [1]; box = f(items); items[0] = 2; assert len(set(box.items) - {2}) == 1",
        BOX.replace("{kept}", "list(items)"),
        BOX.replace("{kept}", "items"),
    ),
    "kept_argument": (
        "items = [1]; f(items).add(2); assert items == [1]",
        BOX.replace("{kept}", "list(items)"),
        BOX.replace("{kept}", "items"),
    ),
    "view": (
        "x = np.zeros(3); f(x)[0] = 1; assert not x.any()",
        "def {name}(x): return x.copy()",
        "def {name}(x): return x[:]",
    ),
    "through_a_helper": ("differ(f(1), f(1))", "def {name}(x): return [x]", "{name} = functools.cache(lambda x: [x])"),
}


def answers(column):
    return "import functools\n" + "\n".join(case[column].format(name=name) for name, case in SHARING.items())


def check(name, body):
    return f"@pytest.mark.question('{name}')\ndef test_{name}(student):\n    f = student.{name}\n    {body}\n"


def test_an_answer_that_shares_what_it_should_copy_loses_its_points(tmp_path):
    tests = "import numpy as np, pytest\ndef differ(a, b): assert id(a) != id(b)\n"
    tests += "".join(check(name, body) for name, (body, *_) in SHARING.items())
    native_course(tmp_path, [answer(name) for name in SHARING], answers(1), tests)
    with grader_for(tmp_path) as grader:
        assert statuses(grader.grade(script(answers(1)))) == dict.fromkeys(SHARING, "passed")
        assert statuses(grader.grade(script(answers(2)))) == dict.fromkeys(SHARING, "failed")


def test_a_check_that_would_measure_the_wrong_process_is_held(tmp_path):
    tests = "import pytest, time\n" + check("f", "t = time.process_time(); f(); assert time.process_time() - t < 60")
    native_course(tmp_path, [answer("f")], "def f(): pass", tests)
    with grader_for(tmp_path) as grader:
        (question,) = grader.grade(script("def f(): pass")).questions
    assert question.status == "held" and "process_time" in question.checks[0].message


@pytest.mark.parametrize(
    "impatient",
    [
        "signal.signal(signal.SIGALRM, lambda *_: pytest.fail('slow')); signal.alarm(1); f(); signal.alarm(0)",
        "t = threading.Thread(target=f, daemon=True); t.start(); t.join(1); assert not t.is_alive()",
    ],
    ids=["alarm", "thread"],
)
def test_a_loop_that_a_test_gives_up_on_costs_no_other_check(tmp_path, impatient):
    tests = "import pytest, signal, threading\n" + check("f", impatient) + check("g", "assert f() == 1")
    native_course(tmp_path, [answer("f"), answer("g")], "def f(): pass\ndef g(): return 1", tests)
    with grader_for(tmp_path) as grader:
        result = grader.grade(script("def f():\n    while True: pass\ndef g(): return 1"))
    assert statuses(result) == {"f": "error", "g": "passed"}


def test_an_instructors_time_limit_does_not_count_the_crossings(tmp_path):
    tests = "import pytest\n" + check("f", "assert all(f() for _ in range(2500))") + check("g", "assert f()")
    native_course(tmp_path, [answer("f"), answer("g")], "f = g = lambda: 1", tests, "time_limit = 5")
    with grader_for(tmp_path) as grader:
        assert [question.checks[0].time_limit for question in grader.outline.questions] == [7, 5]
