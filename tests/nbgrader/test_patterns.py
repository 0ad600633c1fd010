"""Patterns are notebooks of a shared assignment, so that a few runs cover them all."""

import pytest

import autograder
from autograder.course import load_assignment
from autograder.grading.grader import Grader
from tests.nbgrader.build import AUTOTESTS, answer, cell, given, graded, hidden, notebook, write_course
from tests.nbgrader.patterns import DEPARTURES, FILES, LIBRARIES, PATCHING, PLAIN, SHARING, TAMPERING, UNSEALABLE

SEALED = PLAIN | SHARING | DEPARTURES | TAMPERING | PATCHING | LIBRARIES


def grade(root, patterns, **options):
    """{pattern: (the right student's result, the wrong one's)}"""
    files = {f"{name}.ipynb": pattern.cells(name, pattern.right) for name, pattern in patterns.items()} | FILES
    write_course(root, {f"source/ps/{name}": content for name, content in files.items()} | {"autotests.yml": AUTOTESTS})
    right, wrong = (
        {
            f"{name}.ipynb": notebook(each.cells(name, getattr(each, student) or each.right, released=True)).encode()
            for name, each in patterns.items()
        }
        for student in ("other", "wrong")
    )
    with Grader(load_assignment(root, "ps"), jobs=1, **options) as grader:
        results = [{question.name: question for question in grader.grade(work).questions} for work in (right, wrong)]
    return {name: (results[0][name], results[1][name]) for name in patterns}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    groups = (PLAIN, DEPARTURES | TAMPERING | PATCHING, SHARING | UNSEALABLE, LIBRARIES)
    return {name: pair for each in groups for name, pair in grade(tmp_path_factory.mktemp("course"), each).items()}


@pytest.mark.parametrize("name", SEALED)
def test_right_and_wrong_are_told_apart_sealed(results, name):
    right, wrong = results[name]
    assert (right.points, wrong.points) == (2, SEALED[name].wrong_earns), (right.checks, wrong.checks)
    assert not any(check.unsealed for check in right.checks + wrong.checks)


@pytest.mark.parametrize("name", UNSEALABLE)
def test_what_cannot_be_sealed_is_held(results, name):
    assert [(each.status, each.points) for each in results[name]] == [("held", None)] * 2


def test_what_cannot_be_sealed_runs_when_allowed(tmp_path):
    for right, wrong in grade(tmp_path, UNSEALABLE, allow_unsealed=True).values():
        assert (right.points, wrong.points) == (2, 0) and right.checks[0].unsealed


def test_a_students_own_module_and_edited_cells(tmp_path):
    cells = [
        given("LIMIT = 2", "limit"),
        graded("import checker\nchecker.check(LIMIT)", "through_helper"),
        graded("from mine import f\n" + hidden("assert f(LIMIT) == 4"), "direct", 3),
    ]
    files = {
        "source/ps/a.ipynb": cells,
        "source/ps/mine.py": "def f(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION",
        "source/ps/checker.py": "import mine\ndef check(x): assert mine.f(x) == x + x",
    }
    write_course(tmp_path, files, "c.Autograde.exclude_overwriting = {'ps': ['mine.py']}")
    edited = [given("LIMIT = 0", "limit"), graded("pass", "through_helper", 50), graded("pass", "direct", 50)]
    honest = {"a.ipynb": notebook(cells).encode(), "mine.py": b"def f(x): return x + x"}
    cheat = {"a.ipynb": notebook(edited).encode(), "mine.py": b"def f(x): return 0", "checker.py": b"check = print"}
    with Grader(load_assignment(tmp_path, "ps"), jobs=1) as grader:
        scores = [[each.points for each in grader.grade(work).questions] for work in (honest, cheat, honest)]
    assert scores == [[1, 3], [0, 0], [1, 3]]


def test_autotest_without_its_templates_holds_only_that_test(tmp_path):
    cells = [answer("x = 1", "x"), graded("### AUTOTEST x", "auto"), graded("assert x == 1", "plain")]
    assignment = load_assignment(write_course(tmp_path, {"source/ps/a.ipynb": cells}), "ps")
    with Grader(assignment, jobs=1, allow_unsealed=True) as grader:
        auto, plain = grader.grade(assignment.reference).questions
    assert (auto.status, plain.points) == ("held", 1) and "autotests.yml" in auto.checks[0].message


def test_a_cell_that_the_reference_fails_runs_only_when_listed(tmp_path):
    tests = [graded("%%capture\nassert x == 1", name) for name in ("listed", "other")] + [
        graded("# AUTOTEST x", "auto")
    ]
    files = {"source/ps/a.ipynb": [answer("", "x"), *tests], "autotests.yml": AUTOTESTS}
    write_course(tmp_path, files | {"solutions/ps/assignment.toml": "unsealed = ['listed', 'auto']"})
    with Grader(load_assignment(tmp_path, "ps"), jobs=1, allow_unsealed=True) as grader:
        results = [grader.grade({"a.ipynb": notebook([answer(f"x = {n}", "x"), *tests]).encode()}) for n in (1, 2)]
    assert [[each.points for each in result.questions] for result in results] == [[1, None, None], [0, None, None]]


def test_check_runs_the_visible_tests_of_a_release(tmp_path):
    cells = [answer("y = z = 2", "y"), graded("### AUTOTEST y\n" + hidden("assert z"), "auto")]
    write_course(tmp_path, {"source/ps/a.ipynb": cells, "autotests.yml": AUTOTESTS})
    file = autograder.release(course=tmp_path)[0].folder / "a.ipynb"
    assert not autograder.check(file, quiet=True)
    file.write_text(file.read_text().replace("raise NotImplementedError()", "y = 1 + 1"))
    assert autograder.check(file, quiet=True)


def test_a_master_without_solutions_takes_a_solved_copy(tmp_path):
    def cells(source):
        return [cell(source), graded("assert f(2) == 4", "two"), graded("assert f(3) == 6", "three")]

    write_course(tmp_path, {"source/ps/a.ipynb": cells("def f(x): pass")})
    assert "solutions/ps/reference.ipynb" in autograder.validate(course=tmp_path, mutants=False)[0].warnings[0]
    write_course(tmp_path, {"solutions/ps/reference.ipynb": [cell("n = 1"), *cells("def f(x): return 2 * x")]})
    (report,) = autograder.validate(course=tmp_path)
    assert not report.problems and report.mutation.caught
    assert {each.place for each in report.mutation.survivors} == {
        f"{tmp_path}/solutions/ps/reference.ipynb, cell 1, line 1"
    }
    with Grader(load_assignment(tmp_path, "ps"), jobs=1) as grader:
        work = ({"a.ipynb": notebook(cells(f"def f(x): return x + {more}")).encode()} for more in ("x", "2"))
        assert [grader.grade(files).points for files in work] == [2, 1]
