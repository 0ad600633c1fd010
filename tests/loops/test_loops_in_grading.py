"""Endless loops in the real sandbox: what they cost, and what the student is told."""

import subprocess
import sys

import pytest

from autograder.candidate.loops import LoopClaim
from autograder.grading.loop_notes import describe_loop
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, script, statuses, write
from tests.nbgrader import build

RIGHT = "def f(n):\n    return n\n"
TESTS = """
    import pytest

    pytestmark = pytest.mark.question("f")

    @pytest.mark.parametrize("n", [10**12, 300_000, 400_000])
    def test_f(student, n):
        assert student.f(n) == n
"""
FORGETS_THE_STEP = "def f(n):\n    i = 0\n    while i < n:\n        total = i\n    return i"
NOTE = "The loop `while i < n` on line 3 of {} never ends: `i` and `n` never change from one turn to the next."
ENDLESS = "The code was stopped in a loop that never ends."


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    course = native_course(tmp_path_factory.mktemp("course"), [answer("f")], RIGHT, TESTS, "time_limit = 1")
    with grader_for(course) as grader:
        yield grader


def only_question(grader, files):
    result = grader.grade(files)
    assert not result.problem
    return result.questions[0]


def test_a_proved_loop_is_named_with_its_variables(grader):
    question = only_question(grader, {f"{NAME}.ipynb": notebook(answer("f", FORGETS_THE_STEP))})
    assert [(check.status, check.message) for check in question.checks] == [("timeout", ENDLESS)] * 3
    assert question.notes == [NOTE.format("cell 1")]


def test_a_loop_in_a_cell_costs_only_its_statement(grader):
    cells = answer("f", RIGHT), cell("kept = []\nwhile True:\n    kept.append(1)\nafter = 1")
    result = grader.grade({f"{NAME}.ipynb": notebook(*cells)})
    assert statuses(result) == {"f": "passed"}
    assert any("`while True` on line 2 of cell 2 never ends" in incident for incident in result.incidents)


def test_code_that_catches_the_stop_earns_nothing_by_it(grader):
    source = "def f(n):\n    try:\n        while n: m = n\n    except BaseException:\n        return n"
    assert [check.message for check in only_question(grader, script(source)).checks] == [ENDLESS] * 3


def test_a_loop_without_a_way_out_pays_the_limit_once(grader):
    question = only_question(grader, script("import random\ndef f(n):\n    while n > 0:\n        random.random()"))
    assert [check.status for check in question.checks] == ["timeout"] * 3
    assert ["`time_limit`" in check.message for check in question.checks] == [True, False, False]
    assert "has no way out: `n` never changes" in question.notes[0]


@pytest.mark.parametrize(
    "body",
    [
        "i = 0\n    while i < n:\n        i += 1\n    return i",
        "items = iter(range(n))\n    try:\n        while True:\n            next(items)\n    except Exception:\n"
        "        return n",
    ],
)
def test_a_slow_loop_keeps_its_points_after_it_has_run_out_of_time(grader, body):
    question = only_question(grader, script(f"def f(n):\n    {body}"))
    assert [check.status for check in question.checks] == ["timeout", "passed", "passed"]
    assert question.notes == []


def test_the_watch_disturbs_no_system_call(grader):
    source = "import os, time\ndef f(n):\n    end = time.thread_time() + 0.05\n"
    source += "    while time.thread_time() < end:\n        os.stat('.')\n    return n"
    assert only_question(grader, script(source)).status == "passed"


def test_a_loop_that_the_test_can_end_is_not_stopped(tmp_path):
    tests = """
        import pytest

        pytestmark = pytest.mark.question("f")

        def test_calls_back(student):
            answers = iter([True] * 300 + [False])
            assert student.f(lambda: next(answers)) == "done"

        def test_expects_to_run_out_of_memory(student):
            with pytest.raises(MemoryError):
                student.f(None)
    """
    reference = "def f(ask):\n    if not ask:\n        raise MemoryError\n    while ask(): pass\n    return 'done'"
    source = """
        def f(ask):
            kept = []
            while not ask:
                sum(range(100_000))
                kept.append(bytes(2**22))
            while ask():
                sum(range(10_000))
            return "done"
    """
    native_course(tmp_path, [answer("f")], reference, tests, "memory_mb = 200")
    with grader_for(tmp_path) as grader:
        assert statuses(grader.grade(script(source))) == {"f": "passed"}


def test_a_loop_that_asks_for_input_is_stopped_once_there_is_no_more(tmp_path):
    tests = """
        import io
        from unittest import mock

        import pytest

        pytestmark = pytest.mark.question("f")

        @pytest.mark.parametrize("last", ["7", "quit"])
        @pytest.mark.parametrize("way", ["mock", "function", "stdin"])
        def test_f(student, monkeypatch, way, last):
            typed = iter(["x"] * 60 + ["1"] * (last == "7") + [last])
            if way == "stdin":
                monkeypatch.setattr("sys.stdin", io.StringIO("\\n".join(typed)))
            else:
                reader = mock.Mock(side_effect=typed) if way == "mock" else lambda prompt: next(typed)
                monkeypatch.setattr("builtins.input", reader)
            assert student.f([1]) == 2
    """
    reference = "def f(a):\n    while input('?') not in ('7', 'quit'): pass\n    return 2"
    source = """
        def f(a):
            while len(a):
                sum(range(50_000))
                try:
                    if int(input("?")) == 7:
                        return 2
                except Exception:
                    print("again")
    """
    native_course(tmp_path, [answer("f")], reference, tests)
    with grader_for(tmp_path) as grader:
        question = only_question(grader, script(source))
    found = sorted(("quit" in check.id, check.status, check.message) for check in question.checks)
    assert found == [(False, "passed", "")] * 3 + [(True, "timeout", ENDLESS)] * 3


def test_unittest_cleans_up_after_a_check_that_was_stopped(tmp_path):
    tests = """
        import unittest

        from mine import f

        in_use = []

        class TestDirectly(unittest.TestCase):
            def setUp(self):
                self.assertEqual(in_use, [])
                in_use.extend("ab")
                self.addCleanup(in_use.remove, "a")

            def tearDown(self):
                in_use.remove("b")

            def test_1(self):
                self.assertEqual(f(3), 3)

            def test_2(self):
                self.assertEqual(f(0), 0)

        class TestThroughPytest(TestDirectly):
            @classmethod
            def setUpClass(cls):
                pass
    """
    files = {f"assignments/{NAME}/mine.py": "", f"solutions/{NAME}/mine.py": RIGHT}
    write(tmp_path, files | {f"solutions/{NAME}/test_mine.py": tests})
    with grader_for(tmp_path) as grader:
        questions = grader.grade({"mine.py": FORGETS_THE_STEP.encode()}).questions
    assert [[check.status for check in each.checks] for each in questions] == [["timeout", "passed"]] * 2


def test_a_script_that_loops_on_one_input_is_imported_again_with_the_next(tmp_path):
    tests = """
        import sys

        import pytest

        @pytest.mark.parametrize("typed", ["3", "4", "5"])
        def test_counts_down(monkeypatch, typed):
            monkeypatch.setattr("builtins.input", lambda: typed)
            sys.modules.pop("mine", None)
            import mine

            assert mine.n <= 0
    """
    source = "n = int(input())\nwhile n {} 0:\n    n -= 2"
    files = {f"assignments/{NAME}/mine.py": "", f"solutions/{NAME}/mine.py": source.format(">")}
    write(tmp_path, files | {f"solutions/{NAME}/test_mine.py": tests})
    with grader_for(tmp_path) as grader:
        question = only_question(grader, {"mine.py": source.format("!=").encode()})
    assert [check.status for check in question.checks] == ["timeout", "passed", "timeout"]


def test_a_program_and_an_nbgrader_notebook(tmp_path):
    files = {f"assignments/{NAME}/mine.py": "", f"solutions/{NAME}/mine.py": RIGHT}
    test = "from mine import f\ndef test_f():\n    assert f(3) == 3"
    write(tmp_path / "program", files | {f"solutions/{NAME}/test_mine.py": test})
    with grader_for(tmp_path / "program") as grader:
        assert only_question(grader, {"mine.py": FORGETS_THE_STEP.encode()}).notes == [NOTE.format("mine.py")]
        on_import = only_question(grader, {"mine.py": f"{RIGHT}while True:\n    n = 1".encode()})
        assert not on_import.points and "on line 3 of mine.py never ends" in on_import.notes[0]

    def cells(source):
        return [build.answer(source, "f"), build.graded("assert f(3) == 3", "test_f")]

    solution = f"### BEGIN SOLUTION\n{RIGHT}### END SOLUTION"
    build.write_course(tmp_path / "nbgrader", {f"source/{NAME}/{NAME}.ipynb": cells(solution)})
    for sandbox in (True, False):  # a student's own `check` has none
        with grader_for(tmp_path / "nbgrader", sandbox=sandbox) as grader:
            question = only_question(grader, {f"{NAME}.ipynb": build.notebook(cells(FORGETS_THE_STEP)).encode()})
            assert (question.status, question.notes) == ("timeout", [NOTE.format("cell 1")])


def test_a_check_in_a_running_session_ends(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--for-other-tests")
    visible = "import pytest\n@pytest.mark.question('f')\ndef test_f(student):\n    assert student.f(3) == 3"
    files = {"assignment.toml": "", f"{NAME}.ipynb": notebook(answer("f")), f"test_{NAME}_visible.py": visible}
    write(tmp_path / NAME, files | {"session.py": f"{FORGETS_THE_STEP}\nimport autograder\nautograder.check('f')"})
    done = subprocess.run(
        [sys.executable, "session.py"], cwd=tmp_path / NAME, capture_output=True, text=True, timeout=300
    )
    assert NOTE.replace(" of {}", "") in done.stdout, done.stdout + done.stderr


def test_a_note_names_attributes_and_no_module():
    source = "while np.abs(self.x - goal) > 1 and not text.isdigit():\n    self.turns += 1"
    note = describe_loop(LoopClaim("", 1, True, True, True), source)
    assert note.endswith(": `self.x`, `goal` and `text` never change from one turn to the next.")


def test_a_claim_can_only_point_at_a_loop_of_the_source():
    claim = LoopClaim("a hidden value", 2, True, False, False)
    assert describe_loop(claim, FORGETS_THE_STEP) == ""
    assert describe_loop(claim._replace(line=3), FORGETS_THE_STEP) == (
        "The loop `while i < n` on line 3 never ends: `n` never changes from one turn to the next, and its condition "
        "never becomes false."
    )
