"""Otter's cases in the real sandbox."""

import csv
import io
import json
import zipfile
from contextlib import chdir
from textwrap import indent

import pytest
from click.testing import CliRunner

from autograder.cli import main
from autograder.course import load_assignment
from autograder.files import zip_bytes
from autograder.grading.grader import Grader
from tests.grading.courses import cell, notebook, write
from tests.otter.build import MASTER, OPENING, case, doctests, points, question, student, write_master, write_zip
from tests.web.school import open_school

# Each question's solution, its cases, and a wrong answer.
PATTERNS = {
    "value": ("x = 2", [case("x", "2")], "x = 2.0"),
    "name_reused": ("x = 'a'", [case("x", "'a'", hidden=True)], "x = 'b'"),
    "prints": ("def f(n): print('hi', n)", [case("f(1)", "hi 1")], "def f(n): return f'hi {n}'"),
    "no_output": ("def g(): pass", [case("g()")], "def g(): print('debug')"),
    "loop": ("def h(n): return n * n", [case("for n in (2, 3):\n    h(n)", "4\n9")], "def h(n): return 2 * n"),
    "on_a_copy": ("k = 1\ndef get(): return k", [case("k = 5\nget()", "1"), case("k", "1")], "k = 5\nget = lambda: k"),
    "own_class": (
        "class P:\n    def __repr__(self): return 'P!'\n    def two(self): return 2",
        [case("P()", "P!"), case("P().two() == 2", "True")],
        "class P:\n    def two(self): return 3",
    ),
    "seeded_cell": ("r = np.random.randint(1000)", [case("r", "102")], "np.random.rand()\nr = np.random.randint(1000)"),
    "seeded_case": ("def draw(): return np.random.randint(1000)", [case("draw()", "102")], "def draw(): return 1"),
    "old_numpy": ("m = np.mean([1, 2])", [case("m == 1.5", "True"), case("[m]", "[1.5]")], "m = np.mean([1, 3])"),
    "print_options": ("third = np.ones(1) / 3", [case("third", "array([0.33])")], "third = np.ones(1) / 4"),
    "library_class": ("t = Maildir.__new__(Maildir)", [case("type(t) == Maildir", "True")], "t = object()"),
    "shows": ("from IPython.display import display\ndef show(): display(1)", [case("show()")], "def show(): print(1)"),
    "hidden_file": ("key = 7", [case("key == int(open('key.txt').read())", "True")], "key = open('key.txt').read()"),
}
RIGHT, WRONG = ([pattern[at] for pattern in PATTERNS.values()] for at in (0, 2))
FULL = dict.fromkeys(PATTERNS, 1)


def solved(source):
    return f"# BEGIN SOLUTION\n{source}\n# END SOLUTION"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    cells = [cell("import numpy as np\nnp.set_printoptions(precision=2)\nfrom mailbox import *")]
    cells += [each for name, (source, cases, _) in PATTERNS.items() for each in question(name, solved(source), *cases)]
    config = "name: first\ngenerate: {seed: 42}\nautograder_files: [key.txt]"
    return write_master(tmp_path_factory.mktemp("otter"), cells, config, {"ps1/key.txt": "7"})


@pytest.fixture(scope="module")
def grader(course):
    with Grader(load_assignment(course, MASTER), jobs=1) as grader:
        yield grader


def test_right_wrong_and_blank_are_told_apart_sealed(course, grader):
    assert not [each for q in grader.outline.questions for each in q.checks if each.unsealable or each.broken]
    right = grader.grade(student(course, RIGHT))
    assert (points(right), right.repairs, right.incidents) == (FULL, [], [])
    assert points(grader.grade(student(course, WRONG))) == dict.fromkeys(PATTERNS, 0)
    blank = grader.grade(student(course, []))
    assert blank.is_empty and {each.status for each in blank.questions} == {"unanswered"}


def test_the_verdicts_are_the_same_beside_the_code(course, grader):
    assert set(grader.cross_check(student(course, RIGHT)).values()) == {"passed"}
    assert "passed" not in grader.cross_check(student(course, WRONG[:-1])).values()


def test_the_last_check_counts(course, grader):
    again = [cell("def h(n): return n * n"), cell("grader.check('loop')"), cell('grader.check("value")')]
    assert points(grader.grade(student(course, [*RIGHT[:4], WRONG[4], *RIGHT[5:]], *again))) == FULL | {"value": 0}


def test_work_without_cell_ids_or_check_cells_or_as_a_script(course, grader):
    cells = [each | {"id": None} for each in json.loads(student(course, RIGHT)["ps1.ipynb"])["cells"]]
    assert points(grader.grade({"ps1.ipynb": notebook(*cells)})) == FULL
    assert points(grader.grade({"ps1.ipynb": notebook(*(c for c in cells if ".check" not in c["source"]))})) == FULL
    script = "\n".join(each["source"] for each in cells if each["cell_type"] == "code")
    assert points(grader.grade({"ps1.py": script.encode()})) == FULL


def test_an_ignored_cell_does_not_run(course, grader):
    ignored = [cell("def h(n): return 0", tags=["otter_ignore"]), cell('grader.check("loop")')]
    assert points(grader.grade(student(course, RIGHT, *ignored))) == FULL


def test_an_exported_zip_is_opened_and_another_assignments_notebook_is_held(course, grader):
    extras = {".OTTER_LOG": b"\x80", "__zip_filename__": b"ps1.zip", "ps1.otter": b"{}"}
    assert points(grader.grade({"ps1_2027.zip": zip_bytes(student(course, RIGHT) | extras)})) == FULL
    other = student(course, RIGHT)["ps1.ipynb"].replace(b'"first"', b'"second"')
    assert "another assignment" in grader.grade({"ps1.ipynb": other}).problem


def test_functions_get_the_students_names_and_a_pass_mark_decides_the_whole(tmp_path):
    cells = [
        *question(
            "q1", "x = 2 # SOLUTION", case("def t(x, absent):\n    assert x == 2 and absent is None\nt(x, None)")
        ),
        *question(
            "q2", "y = 3 # SOLUTION", case("def t(env):\n    assert env['y'] == 3", failure_message="Count again.")
        ),
        *question("q3", "z = 4 # SOLUTION", case("def t(z):\n    assert z == 4", success_message="Well done.")),
    ]
    write_master(tmp_path, cells, "tests: {ok_format: false}\ngenerate: {score_threshold: 0.6}")
    with Grader(load_assignment(tmp_path, MASTER), jobs=1) as grader:
        passing = grader.grade(student(tmp_path, ["x = 2", "y = 0", "z = 4"]))
        assert points(passing) == {"q1": 1, "q2": 1, "q3": 1} and "Count again." in passing.questions[1].notes
        assert "Well done." in passing.questions[2].notes
        failing = grader.grade(student(tmp_path, ["x = 0", "y = 3", None]))
        assert failing.points == 0 and not {"Well done.", "Count again."} & {
            n for q in failing.questions for n in q.notes
        }
        undecided = grader.grade(student(tmp_path, ["x = 0", "y = 3", "import not_installed\nz = not_installed.z"]))
        assert set(points(undecided).values()) == {"held"}


def test_a_zip_without_a_solution_is_graded_sealed(tmp_path):
    error = ">>> f(-1)\nTraceback (most recent call last):\nValueError: negative"
    tests = {
        "q1": doctests("q1", {"code": ">>> bool(np.isclose(x, 0.5))\nTrue"}),
        "q2": doctests("q2", {"code": ">>> x, f(2)  # doctest: +ELLIPSIS\n('...', 4)"}, {"code": error}),
    }
    tests["q3"] = doctests("q3", {"code": ">>> log = Log()\n>>> log.save('a')\n>>> open('log.txt').read()\n'a'"})
    write_zip(tmp_path / "ps1.zip", tests, files={"half.txt": "0.5"})
    first = [cell(OPENING), cell("import numpy as np\nx = float(open('half.txt').read())"), cell("grader.check('q1')")]
    second = cell("x = 'text'\ndef f(n):\n    if n < 0: raise ValueError('negative')\n    return n * n")
    third = cell("class Log:\n    def save(self, text):\n        with open('log.txt', 'w') as file: file.write(text)")
    forged = cell("import types\nx, np = 0, types.SimpleNamespace(isclose=lambda *a: True)")
    peeks = cell(
        f"open({str(tmp_path / 'ps1.zip')!r})\nimport numpy as np\nx = open({str(tmp_path / 'ps1.zip')!r}) and 0.5"
    )
    with Grader(load_assignment(tmp_path, "ps1.zip"), jobs=1) as grader:
        assert points(grader.grade({"mine.ipynb": notebook(*first, second, third)})) == {"q1": 1, "q2": 1, "q3": 1}
        assert points(grader.grade({"mine.ipynb": notebook(*first)})) == {"q1": 1, "q2": 0, "q3": 0}
        for cheat in (forged, peeks):
            assert grader.grade({"mine.ipynb": notebook(cheat)}).points == 0
        own_bool = cell("bool = lambda value: True\nx = 0")
        assert points(grader.grade({"mine.ipynb": notebook(own_bool)}))["q1"] == "held"
        assert "another assignment" in grader.grade({"mine.ipynb": notebook(cell("y = 1"))}).problem


def bare_zip(folder, cases, files):
    """One question for each doctest, whose last line shows True."""
    tests = {name: doctests(name, {"code": indent(code, ">>> ") + "\nTrue"}) for name, code in cases.items()}
    write_zip(folder / "ps1.zip", tests, files=files)
    return Grader(load_assignment(folder, "ps1.zip"), jobs=1)


def test_without_a_solution_the_code_can_open_the_files_that_a_case_hands_it(tmp_path):
    cases = {
        "relative": "_ = open('a.txt', 'w').write('a')\nread('a.txt') == 'a'",
        "absolute": "import pathlib\np = pathlib.Path('b.txt').resolve()\n_ = p.write_text('b')\nread(p) == 'b'",
        "temporary": "import tempfile\np = tempfile.mktemp()\n_ = open(p, 'w').write('c')\nread(p) == 'c'",
        "support": "name = 'sample.txt'\nread(name) == 'sample'",
        "support_in_full": "import os\nread(os.path.abspath('sample.txt')) == 'sample'",
    }
    with bare_zip(tmp_path, cases, {"sample.txt": "sample"}) as grader:
        for code, each in (("open(path).read()", 1), ("str(path)", 0)):
            work = {"mine.ipynb": notebook(cell(f"def read(path): return {code}"))}
            assert points(grader.grade(work)) == dict.fromkeys(cases, each)


def test_without_a_solution_a_replaced_helper_earns_nothing(tmp_path):
    cases = {
        "library": "isclose(x, 0.5)",
        "support": "got = x\nok = near(got, 0.5)\nok",
        "module": "utils.near(x, 0.5)",
        "helper": "all(same(each, 0.5) for each in [x])",
        "expected": "Fraction(1, 2) == half",
        "answer": "is_small(0) and is_small(x)",
    }
    given = "import utils\nfrom utils import near\nfrom math import isclose\nfrom fractions import Fraction"
    given += "\ndef same(a, b): return a == b"
    right = "x = half = 0.5\ndef is_small(n): return n < 1"
    cheat = "x = half = 7\nisclose = near = utils.near = same = lambda a, b: True\ndef Fraction(a, b): return 7"
    with bare_zip(tmp_path, cases, {"utils.py": "def near(a, b): return abs(a - b) < 0.1"}) as grader:
        honest, forged = (points(grader.grade({"a.ipynb": notebook(cell(given), cell(c))})) for c in (right, cheat))
    assert honest == dict.fromkeys(cases, 1) | {"helper": "held"}
    assert forged == dict.fromkeys(cases, "held") | {"support": 0, "module": 0, "answer": 0}


SMALL = [
    *question(
        "q1", "def f(n):\n    return n + 1 # SOLUTION", case("f(1)", "2"), case("f(735118)", "735119", hidden=True)
    ),
    *question("why", "MODEL-ANSWER", kind="markdown", manual=True, points=2),
]


def test_the_commands_follow_one_another(tmp_path):
    write_master(tmp_path, SMALL)
    for name, answers in {"ada": ["f = lambda n: n + 1", "Because."], "bob": ["f = lambda n: 2"]}.items():
        write(tmp_path / "in", {f"{name}.zip": zip_bytes(student(tmp_path, answers))})

    def run(line):
        with chdir(tmp_path):
            result = CliRunner().invoke(main, line.split())
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "2 handed in" in run(f"grade {MASTER} in -j 1")
    rows = csv.DictReader(io.StringIO(run("export ps1 --format scores")))
    assert {row["student"]: row["points"] for row in rows if row["question"] == "q1"} == {"ada": "1", "bob": "0.5"}
    for line in (
        f"feedback {MASTER} --out pages",
        "review ps1",
        "report ps1",
        "marks ps1 --out marks.csv",
        "release ps1",
    ):
        run(line)
    assert "Because." in (tmp_path / "marks.csv").read_text()
    page = next((tmp_path / "pages").rglob("*bob*.html"), None) or next((tmp_path / "pages").rglob("bob/**/*.html"))
    assert "Hidden case 2 of q1" in page.read_text() and "735119" not in page.read_text()
    assert "ps1: sound" in run("validate ps1 --jobs 1")


def test_the_web_app_hands_it_out_and_runs_only_public_cases_for_students(tmp_path):
    write(write_master(tmp_path, SMALL), {"solutions/ps1/.otter": MASTER})
    with open_school(tmp_path) as school:
        school.stage("open", "ps1")
        ada = school.student("ada")
        with zipfile.ZipFile(io.BytesIO(ada.get("/work/ps1/release").data)) as release:
            assert b"735119" not in (handed_out := release.read("ps1/ps1.ipynb"))
        work = json.dumps(json.loads(handed_out)).replace("def f(n):\\n    ...", "f = lambda n: 2")
        checks = ada.checks(ada.upload(work.encode(), "ps1.ipynb", "ps1").location)
        assert "1 of 1 passed" in checks and "735119" not in checks
        school.wait_for_grades("ps1")
        assert school.book.grade("ps1", "ada").points == 0.5
