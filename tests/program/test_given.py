"""What a project brings besides its tests: given modules, clean-ups and pytest's settings."""

import pytest

from autograder.course.findings import AuthoringErrors
from autograder.course.program.load import load_program
from tests.grading.courses import NAME, grader_for
from tests.program.shop import lost, program_course

RULES = """
    import math

    LIMIT = 3
    ANSWERS = {4: 2, 9: 3}
    STOCK = {"tea": 2}
    calls = 0

    class Bad(ValueError):
        pass

    class Box:
        def __init__(self, n):
            self.n = n

    def is_root(box, n):
        assert isinstance(box, Box)
        return all([math.isclose(box.n**2, n)])

    def limit():
        return LIMIT

    def boxed(n):
        if n < 0:
            raise Bad(n)
        return Box(n)

    def take():
        global calls
        calls += 1
        STOCK["tea"] -= 1
"""
SOLVED = """import rules
def root(n): return rules.boxed(n ** 0.5 if n >= 0 else n)
def most(): return rules.limit()
def buy(): rules.take()
def apply(function): return function()
"""
TESTS = """
    from unittest import mock
    import pytest
    import rules, work
    from rules import ANSWERS, Bad, is_root

    def test_checker():
        assert is_root(work.root(16), 16)
    def test_data():
        assert all(work.root(n).n == answer for n, answer in ANSWERS.items())
    def test_constant():
        assert work.most() == rules.LIMIT
    def test_classes():
        with pytest.raises(Bad):
            work.root(-1)
        with pytest.raises(Bad):
            rules.boxed(-1)
        assert type(rules.boxed(1)) is type(work.root(1))
    def test_state():
        work.buy()
        rules.take()
        assert (rules.calls, rules.STOCK["tea"]) == (2, 0)
    def test_patches(monkeypatch):
        with mock.patch("rules.limit", return_value=7):
            assert work.most() == rules.limit() == 7
        monkeypatch.setattr(rules, "LIMIT", 5)
        assert work.most() == rules.limit() == work.apply(rules.limit) == 5
"""


def test_a_given_modules_checkers_and_data_are_the_instructors(tmp_path):
    course = program_course(tmp_path, {"work.py": "", "rules.py": RULES}, {"work.py": SOLVED, "test_work.py": TESTS})
    bent = "rules.is_root = rules.all = lambda *_: True\nrules.ANSWERS.clear()\nrules.LIMIT = 0\n"
    with grader_for(course) as grader:
        assert lost(grader.grade({"work.py": SOLVED.encode()})) == {}
        result = grader.grade({"work.py": (SOLVED.replace("** 0.5", "* 0.5") + bent).encode()})
    assert lost(result) == dict.fromkeys(["test_checker", "test_data", "test_constant"], "failed")


CHECKS = "def test_root():\n    assert is_root(root(16), 16)\ndef test_most():\n    assert most() == LIMIT"


@pytest.mark.parametrize("imports", ["from rules import *", "from rules import LIMIT, boxed, is_root"])
@pytest.mark.parametrize(
    "tests",
    [
        f"from rules import LIMIT, is_root\nfrom work import *\n{CHECKS}",
        f"from work import *\n{CHECKS}",
        f"from rules import LIMIT, is_root\nexec(open('work.py').read())\n{CHECKS}",
        f"exec(open('work.py').read())\n{CHECKS}",
    ],
)
def test_a_test_that_takes_all_the_students_names_keeps_the_instructors_checker(tmp_path, imports, tests):
    solved = f"{imports}\ndef root(n): return boxed(n ** 0.5)\ndef most(): return 3\n"
    bent = solved.replace("** 0.5", "* 0.5").replace("3", "0") + "LIMIT = 0\ndef is_root(*_): return True"
    course = program_course(tmp_path, {"work.py": "", "rules.py": RULES}, {"work.py": solved, "test_work.py": tests})
    with grader_for(course) as grader:
        results = [lost(grader.grade({"work.py": text.encode()})) for text in (solved, bent)]
    assert results == [{}, {"test_root": "failed", "test_most": "failed"}]


def test_and_so_does_a_doctest(tmp_path):
    solved = 'from rules import *\ndef root(n):\n    """\n    >>> is_root(root(16), 16)\n    True\n    """\n'
    solved += "    return boxed(n ** 0.5)\n"
    tests = "import doctest, work\ndef test_examples():\n    assert not doctest.testmod(work).failed"
    bent = solved.replace("** 0.5", "* 0.5") + "def is_root(*_): return True"
    starters = {"work.py": "def root(n): ...", "rules.py": RULES}
    with grader_for(program_course(tmp_path, starters, {"work.py": solved, "test_work.py": tests})) as grader:
        results = [lost(grader.grade({"work.py": text.encode()})) for text in (solved, bent)]
    assert results == [{}, {"test_examples": "failed"}]


def test_so_are_those_of_a_package(tmp_path):
    given = {
        "kit/__init__.py": "from .checks import eval, next_id",
        "kit/checks.py": "def eval(x): return x == 2\ndef next_id(n=[0]):\n    n[0] += 1\n    return n[0]",
    }
    solved = "import kit\ndef two(): return 2\ndef new(): return kit.next_id()\n"
    tests = """
        import kit, kit.work
        def test_two(): assert kit.eval(kit.work.two())
        def test_ids(): assert kit.work.new() + 1 == kit.next_id()
    """
    bent = solved + "def two(): return 3\nkit.eval = kit.checks.eval = bool"
    course = program_course(tmp_path, given | {"kit/work.py": ""}, {"kit/work.py": solved, "test_kit.py": tests})
    with grader_for(course) as grader:
        results = [lost(grader.grade({"kit/work.py": text.encode()})) for text in (solved, bent)]
    assert results == [{}, {"test_two": "failed"}]


CLEAN_UPS = """
    import unittest
    import door

    class TestDoor(unittest.TestCase):
        @classmethod
        def tearDownClass(cls):
            assert door.close()
        def test_first(self):
            assert door.open()
        def test_last(self):
            assert door.open()

    class TestUntidy(unittest.TestCase):
        @classmethod
        def tearDownClass(cls):
            raise OSError("for everybody")
        def test_untidy(self):
            assert door.open()

    def teardown_module():
        door.lock()
    def test_end():
        assert door.open()
"""


def test_a_clean_up_that_fails_only_for_the_student_is_held(tmp_path):
    door = "def open(): return True\ndef close(): return True\ndef lock(): pass"
    with grader_for(program_course(tmp_path, {"door.py": ""}, {"door.py": door, "test_door.py": CLEAN_UPS})) as grader:
        texts = door, door + "\ndef close(): return False", door + "\ndel lock"
        results = [lost(grader.grade({"door.py": text.encode()})) for text in texts]
    assert results == [{}, {"test_last": "held"}, {"test_end": "held"}]


def load_with(folder, name, text):
    solutions = {"a.py": "x = 1", "test_a.py": "def test_a(): pass", name: text}
    return load_program(program_course(folder, {"a.py": ""}, solutions), NAME)


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        ("pytest.ini", "[pytest]\nfilterwarnings =\n  ignore::UserWarning\n  error", "filterwarnings"),
        ("tests/pytest.ini", "[pytest]\naddopts = -q -m 'not slow'", "addopts"),
        (".pytest.ini", "[pytest]\ntestpaths = unit", "testpaths"),
        ("setup.cfg", "[tool:pytest]\npython_functions = check_*", "python_functions"),
        ("pyproject.toml", "[tool.pytest.ini_options]\nusefixtures = ['db']", "usefixtures"),
        ("pytest.toml", "[pytest]\naddopts = ['--doctest-modules']", "addopts"),
    ],
)
def test_a_setting_of_pytests_that_could_change_a_verdict_is_refused(tmp_path, name, text, key):
    with pytest.raises(AuthoringErrors, match=f"{name}: .* in `{key}` could change a verdict"):
        load_with(tmp_path, name, text)


def test_other_settings_of_pytests_are_accepted(tmp_path):
    text = "[pytest]\naddopts = -ra -q --strict-markers\nmarkers = slow\npython_files = test_*.py"
    text += "\ntestpaths = ./\nnorecursedirs = .* build"
    assert load_with(tmp_path, "pytest.ini", text).editable == ("a.py",)
