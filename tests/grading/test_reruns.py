"""Right answers that a first run fails, through the way in which the grader runs them."""

import pytest

from autograder.candidate.faults import MachineCause
from autograder.grading.reruns import NEEDS_MAIN_BLOCK
from tests.grading.courses import answer, grader_for, native_course, script, statuses

CELLS = [answer("file", "# Write out.txt."), answer("value", "# Set the total."), answer("f")]
FILE, VALUE, F = "open('out.txt', 'w').write('6')\n", "total = 6\n", "def f(x): return 20 * x\n"
TESTS = """
import os, pytest

@pytest.mark.question("file")
def test_file(student):
    assert os.path.exists("out.txt")
    assert open("out.txt").read() == "6"

@pytest.mark.question("value")
def test_value(student):
    assert student.total == 6

@pytest.mark.question("f")
def test_f(student):
    assert student.f(3) == 60
"""
PASSED = {"file": "passed", "value": "passed", "f": "passed"}
MAIN = "if __name__ == '__main__':\n    "


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    settings = 'time_limit = 0.5\nforbid = ["sorted"]'
    with grader_for(native_course(tmp_path_factory.mktemp("course"), CELLS, FILE + VALUE + F, TESTS, settings)) as made:
        yield made


def causes(result):
    return {each.name: each.checks[0].cause or str(each.status) for each in result.questions}


@pytest.mark.parametrize(
    ("source", "differences"),
    [
        (f"{F}{MAIN}{FILE}    {VALUE}    f = None", {}),
        (f"{F}def main():\n    global total\n    {FILE}    {VALUE}{MAIN}main()", {}),
        (f"{F}{FILE}total = 5\n{MAIN}total += 1", {"value": NEEDS_MAIN_BLOCK}),
        (f"{F}{FILE}{MAIN}total = 7", {"value": "failed"}),
    ],
)
def test_a_main_block_counts_for_the_checks_that_need_it(grader, source, differences):
    assert causes(grader.grade(script(source))) == PASSED | differences


DEVICE = (
    "class cuda:\n    is_available = bool\nif cuda.is_available():\n    device = 'gpu'\nelse:\n    device = 'cpu'\n"
)


@pytest.mark.parametrize(
    ("source", "differences"),
    [
        (f"{F}total = 0\nwhile device:\n    total += 1", {"value": MachineCause.GPU}),
        (
            f"{F}total = 0\ntry:\n    while device: total += 1\nexcept KeyboardInterrupt: pass",
            {"value": MachineCause.GPU},
        ),
        (f"{VALUE}def train(where=device):\n    while where: pass\ndef f(x): train()", {"f": MachineCause.GPU}),
        (f"{VALUE}x = device\ndef f(x):\n    while x: pass", {"f": "timeout"}),
    ],
)
def test_only_a_time_out_in_code_that_was_meant_for_a_gpu_is_held(grader, source, differences):
    assert causes(grader.grade(script(FILE + DEVICE + source))) == PASSED | differences


# It outlasts the limit exactly when it is watched, however fast the machine is.
SLOW_IF_WATCHED = """
import time
def work():
    is_watched = any(isinstance(each, dict) for each in work.__code__.co_consts)
    until = time.process_time() + is_watched
    while time.process_time() < until: pass
    return 6
"""


def test_the_watch_for_forbidden_names_causes_no_time_out_and_still_counts(grader):
    source = f"{FILE}{SLOW_IF_WATCHED}total = work()\ndef f(x): return work() * 10"
    assert statuses(grader.grade(script(source))) == PASSED
    source = f"{FILE}{VALUE}{SLOW_IF_WATCHED}def f(x): return work() * sorted([10])[0]"
    assert "uses sorted" in grader.grade(script(source)).questions[2].notes[0]
