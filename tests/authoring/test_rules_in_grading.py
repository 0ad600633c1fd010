"""The rules that an instructor sets, from assignment.toml to the points and to `check`."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import autograder
from tests.authoring.starter import NOTEBOOK, REFERENCE, change_cell, read
from tests.grading.courses import answer, cell, grader_for, native_course, notebook
from tests.nbgrader import build

NAMES = ("root", "strict", "extra", "quick")
SETTINGS = """
forbid = ["math.sqrt"]
[questions]
strict.all_or_nothing = true
extra.bonus = true
quick.time_limit = 0.2
"""
TESTS = """
import pytest

@pytest.mark.question("root")
@pytest.mark.points(0.1)
@pytest.mark.parametrize("x", [1, 2, 3])
def test_root(student, x):
    assert student.root(x * x) == x
""" + "".join(
    f"""
@pytest.mark.question("{name}")
@pytest.mark.points(0.2)
@pytest.mark.parametrize("x", [1, 2])
def test_{name}(student, x):
    assert student.{name}(x) == x
"""
    for name in NAMES[1:]
)
RIGHT = {"root": "return x ** 0.5", "strict": "return x", "extra": "return x", "quick": "return x"}
TRY_IT = cell("from math import sqrt\nprint(sqrt(4))", tags=["try-it"])


def functions(**bodies):
    return {name: f"def {name}(x):\n    {body}" for name, body in (RIGHT | bodies).items()}


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    cells = [TRY_IT, *map(answer, NAMES)]
    course = native_course(tmp_path_factory.mktemp("course"), cells, "\n".join(functions().values()), TESTS, SETTINGS)
    with grader_for(course, sandbox=None) as grader:
        yield grader


def grade(grader, added="", files=None, **bodies):
    cells = [TRY_IT, *(answer(name, source) for name, source in functions(**bodies).items()), cell(added)]
    result = grader.grade({"ps1.ipynb": notebook(*cells), **(files or {})})
    return result, {question.name: question for question in result.questions}


def test_totals_are_exact_and_a_bonus_is_not_in_the_maximum(grader):
    result, _ = grade(grader, added="import math\nassert root(4) == math.sqrt(4)")
    assert (result.points, grader.outline.max_points) == (Fraction(7, 10), Fraction(1, 2))


def test_all_or_nothing(grader):
    _, questions = grade(grader, strict="return 1", extra="return 1")
    assert (questions["strict"].points, questions["extra"].points) == (0, Fraction(1, 10))
    assert "only when every check passes" in questions["strict"].notes[0]


def test_a_questions_own_time_limit(grader):
    _, questions = grade(grader, quick="while x == 2 and id(x): pass\n    return x")
    assert (questions["quick"].status, questions["quick"].points) == ("timeout", Fraction(1, 10))
    assert "limit of 0.2 s" in questions["quick"].checks[1].message


@pytest.mark.parametrize(
    ("body", "files"),
    [("return sqrt(x)", {}), ("import mine\n    return mine.f(x)", {"mine.py": b"from math import sqrt as f"})],
)
def test_a_forbidden_call_costs_its_own_question_only(grader, body, files):
    result, questions = grade(grader, files=files, root=body, strict="return root(x * x)")
    assert all(check.status == "passed" for check in questions["root"].checks)
    assert (questions["root"].status, questions["root"].points, result.points) == ("failed", 0, Fraction(6, 10))
    assert "uses math.sqrt" in questions["root"].notes[0]


CHEAT = "def median(values):\n    return shortcut(values)"
HELPER = "def shortcut(values):\n    return np.median(values)"


def test_check_warns_on_the_command_line(course):
    change_cell("median", source=CHEAT)
    change_cell("tools", source=HELPER, metadata={})
    report = autograder.check(Path(NOTEBOOK), quiet=True)
    assert not report
    assert "median: not allowed\n  Your answer uses numpy.median" in str(report)


def test_check_warns_in_a_notebook_until_the_answer_is_mended(course):
    cells = ["import autograder, numpy as np", HELPER, CHEAT, "autograder.check('median');"]
    cells += [read(REFERENCE), "assert median([1]) == np.median([1])", "autograder.check();"]
    session = f"import IPython\nshell = IPython.InteractiveShell()\nfor c in {cells}: shell.run_cell(c, True)"
    options = {"cwd": Path(NOTEBOOK).parent, "env": {"IPYTHONDIR": str(course)}, "text": True}
    lines = subprocess.check_output([sys.executable, "-c", session], **options).splitlines()
    assert [line[:31] for line in lines[:3]] == ["median: not allowed", "  Your answer uses numpy.median", "median: ok"]


def test_an_nbgrader_course_in_grading_and_in_check(tmp_path):
    solution = "### BEGIN SOLUTION\n{}\n### END SOLUTION".format
    cells = [
        build.given("import math", "imports"),
        build.answer("def root(x):\n    ### BEGIN SOLUTION\n    return x ** 0.5\n    ### END SOLUTION", "a1"),
        build.graded("assert root(4) == math.sqrt(4)", "shown"),
        build.graded(build.hidden("assert root(9) == 3"), "hidden"),
        build.answer("# Set `three`.\n" + solution("three = root(9)"), "a2"),
        build.graded("assert three == 3", "value"),
    ]
    files = {"source/ps1/p.ipynb": cells, "solutions/ps1/assignment.toml": 'forbid = ["math.sqrt"]'}
    build.write_course(tmp_path, files)
    (release,) = autograder.release(course=tmp_path)

    def answered(root, three):
        document = json.loads((release.folder / "p.ipynb").read_text())
        document["cells"][1]["source"] = f"def root(x):\n    return {root}\nexpected = math.sqrt(2)"
        document["cells"][4]["source"] = f"three = {three}\nprint(math.sqrt(9))"
        return json.dumps(document).encode()

    with grader_for(tmp_path, sandbox=None) as grader:
        for root, three, points in [("math.sqrt(x)", "root(9)", [0, 0, 1]), ("x ** 0.5", "math.sqrt(9)", [1, 1, 0])]:
            assert [each.points for each in grader.grade({"p.ipynb": answered(root, three)}).questions] == points
    (release.folder / "p.ipynb").write_bytes(answered("x ** 0.5", "math.sqrt(9)"))
    report = autograder.check(release.folder / "p.ipynb", quiet=True)
    assert [question.name for question in report.questions if question.notes] == ["value"]
