"""Reading masters and zips: points, markers, settings, files, and what is refused."""

import json
from fractions import Fraction

import pytest

from autograder.course import assignment_names, kind_of, load_assignment, register
from autograder.course.model import Role
from autograder.errors import AutograderError
from autograder.examiner.messages import encode
from tests.grading.courses import cell, notebook, write
from tests.otter.build import MASTER, case, doctests, marker, question, released, write_master, write_zip

ONE = question("q1", "x = 1 # SOLUTION", case("x", "1"))


def load(course, cells, config="", files=None):
    return load_assignment(write_master(course, cells, config, files), MASTER)


@pytest.mark.parametrize(
    ("total", "stated", "expected"),
    [
        ([1, 2, 3], [5, None, None], [1, 2, 3]),
        (4, [1, None, None], [1, 1.5, 1.5]),
        ({"each": 2}, [None, None], [2, 2]),
        (None, [0, None, None], [0, 0.5, 0.5]),
        (None, [2, None], [2, 0]),
        (5, [1, 1], [1, 1]),
        (0.3, [0.1, 0.2], [Fraction(1, 10), Fraction(1, 5)]),
    ],
)
def test_points(tmp_path, total, stated, expected):
    assignment = load(tmp_path, question("q", "x = 1", *(case("x", points=each) for each in stated), points=total))
    assert [each.points for each in assignment.cases] == expected
    assert assignment.questions[0].points == sum(expected)


def test_points_possible_rescales_the_tests_but_not_written_answers(tmp_path):
    cells = [
        *ONE,
        *question("q2", "y = 1", case("y"), points=3),
        *question("w", "So.", kind="markdown", manual=True, points=2),
    ]
    assignment = load(tmp_path, cells, "generate: {points_possible: 10}")
    assert [(each.points, each.model_answer) for each in assignment.questions] == [(2.5, ""), (7.5, ""), (2, "So.")]


def test_what_students_get(tmp_path):
    solution = '''
        a, b[0] = 1, 2  # SOLUTION
        print(a)  # SOLUTION
        secret()  # SOLUTION NO PROMPT
        np.random.seed(1)  # SEED
        secret()  # IGNORE
        if a:
            # BEGIN SOLUTION
            secret()
            # END SOLUTION
        # BEGIN SOLUTION NO PROMPT
        secret()
        # END SOLUTION
        """ # BEGIN PROMPT
        c = ...
        """ # END PROMPT
        rng_seed = 42
    '''
    cells = [
        cell("# IGNORE\nsecret()"),
        *question("q1", solution, case("a", "1"), case("# hidden\nsecret", "2")),
        *question("q2", "z = 1 # SOLUTION", case("secret", hidden=True)),
        *question("w", "A secret.", kind="markdown", manual=True),
    ]
    config = "seed: {variable: rng_seed, autograder_value: 42, student_value: 7}\ngenerate: {token: secret}"
    work = released(write_master(tmp_path, cells, config))
    assert [each["source"] for each in work["cells"] if each["cell_type"] == "code"][1:-1] == [
        "a, b[0] = ...\n...\nif a:\n    ...\nc = ...\nrng_seed = 7",
        'grader.check("q1")',
        "z = ...",
    ]
    assert work["metadata"]["otter"]["tests"]["q1"]["suites"][0]["cases"][0]["code"] == ">>> a\n1"
    assert "secret" not in json.dumps(work)


def test_fenced_and_older_markers_give_the_same_assignment(tmp_path):
    def fenced(each):
        return cell(f"```otter\n{each['source']}\n```", "markdown") if each["cell_type"] == "raw" else each

    tests = [case("# TEST\nx", "1"), case("# HIDDEN TEST\nx + 1", "2")]
    today = [
        *question("q1", "x = 1 # SOLUTION", *tests, points=2),
        *question("w", "So.", kind="markdown", manual=True, points=1),
    ]
    older = [
        cell("```\nBEGIN ASSIGNMENT\nseed: 3\n```", "markdown"),
        cell("Set x.\n\n```\nBEGIN QUESTION\nname: q1\npoints: 2\n```", "markdown"),
        *(cell("x = 1 # SOLUTION"), *tests),
        cell("Why?\n\n```\nBEGIN QUESTION\nname: w\nmanual: true\n```", "markdown"),
        cell("**SOLUTION:** So.", "markdown"),
    ]
    expected = load(tmp_path, today, "generate: {seed: 3}")
    for cells in (map(fenced, [marker("ASSIGNMENT CONFIG\ngenerate: {seed: 3}"), *today]), older):
        write(tmp_path, {MASTER: notebook(*cells)})
        found = load_assignment(tmp_path, MASTER)
        assert (found.cases, found.reseeding) == (expected.cases, expected.reseeding)
        assert [(each.name, each.points, each.manual) for each in found.questions] == [("q1", 2, False), ("w", 1, True)]
        answers = [each.source for each in found.templates[0].cells if each.role is Role.ANSWER]
        assert answers == ["x = ...", "_Type your answer here, replacing this text._"]


def test_files_and_shared_settings(tmp_path):
    shared = "generate: {seed: 1, token: TOKEN-1, points_possible: 4}\nfiles: [data]"
    config = (
        "config_file: data/shared.yml\ngenerate: {seed: 2}\nautograder_files: [key.txt, big.csv]\nstudent_files: [m.py]"
    )
    files = dict.fromkeys(("ps1/data/a.csv", "ps1/key.txt", "ps1/big.csv", "ps1/m.py"), "") | {
        "ps1/data/shared.yml": shared
    }
    assignment = load(tmp_path, [cell("open('big.csv')"), *ONE], config, files)
    assert (assignment.reseeding.seed, assignment.questions[0].points) == (2, 4)
    assert (set(assignment.files), set(assignment.hidden_tests)) == ({"data/a.csv", "big.csv"}, {"key.txt"})
    assert assignment.editable == ("m.py",)
    assert set(kind_of(tmp_path, MASTER).release_files(MASTER)) == {"data/a.csv", "ps1.ipynb"}
    assert b"TOKEN-1" not in encode(assignment)


@pytest.mark.parametrize(
    ("cells", "config", "message"),
    [
        (ONE, "plugins: [mine.Late]", "the plugin mine.Late"),
        (
            ONE,
            "generate: {plugins: [{mine.Limit: {days: 1}}], grade_from_log: true}",
            "mine.Limit and the setting grade_from_log",
        ),
        (ONE, "files: [gone.csv]", "lists gone.csv under `files`"),
        (ONE, "generate:\n  token: 'TOKEN-1\n  seed: 1", "not valid YAML"),
        (ONE, "generate: {seed: many}", "generate.seed"),
        (ONE[:-1], "", "cell 2: `# BEGIN QUESTION` has no `# END QUESTION`"),
        (ONE[2:], "", "cell 2: no `# BEGIN QUESTION`"),
        (ONE + ONE, "", "q1 is also the name"),
        ([cell("x = 1")], "", "not an Otter master"),
        (question("q", "x = 1", case("x", points=3), points=2), "", "more than its 2"),
        (question("q", "x = 1", case("x"), points=[1, 2]), "", "2 points for 1 test cases"),
        (question("q", "x = 1", case("x =")), "", "cell 8: the test is not valid Python"),
        (question("q", "# BEGIN SOLUTION\nx = 1", case("x")), "", "has no `# END SOLUTION`"),
    ],
)
def test_refusals_name_the_cause(tmp_path, cells, config, message):
    with pytest.raises(AutograderError, match="ps1.ipynb") as error:
        load(tmp_path, cells, config)
    assert message in str(error.value) and "TOKEN-1" not in str(error.value)


def test_a_marker_that_otter_would_miss_stops_the_release(tmp_path):
    write_master(tmp_path, [cell("y = 2 # SOLUTION"), *question("q1", "# begin solution\nx = 1", case("x", "1"))])
    assert [fault.split("'")[1] for fault in kind_of(tmp_path, MASTER).release_faults(MASTER)] == [
        "y = 2 # SOLUTION",
        "# begin solution",
    ]


def test_a_zip_in_both_formats(tmp_path):
    functions = "from otter.test_files import test_case\nname = 'q2'\nhalf = 1 / 2\npoints = 2\nall_or_nothing = True\n"
    functions += "@test_case(points=half)\ndef one(x): pass\n@test_case(hidden=True)\ndef two(x): pass"
    tests = {"q1": doctests("q1", {"code": ">>> x\n1"}, {"code": ">>> x", "hidden": False}), "q2": functions}
    name = "ps1-autograder_2026_02_19T16_06_19_071294.zip"
    write_zip(tmp_path / name, tests, {"token": "TOKEN-1"})
    assignment = load_assignment(tmp_path, name)
    assert [(each.points, each.hidden) for each in assignment.cases] == [
        (0.5, True),
        (0.5, False),
        (0.5, False),
        (1.5, True),
    ]
    assert (assignment.name, assignment.questions[1].rules.all_or_nothing) == ("ps1", True)
    assert "nothing was calibrated" in assignment.remarks[0] and b"TOKEN-1" not in encode(assignment)
    write(tmp_path, {name: "no zip"})
    with pytest.raises(AutograderError, match="cannot be read as a zip"):
        load_assignment(tmp_path, name)


def test_a_master_goes_by_its_name_once_it_is_registered(tmp_path):
    write_master(tmp_path, ONE)
    write(tmp_path, {"source/ps1/ps1.ipynb": (tmp_path / MASTER).read_bytes()})  # which looks like nbgrader's layout
    assert register(tmp_path, "source/ps1/ps1.ipynb") == "ps1"
    assert assignment_names(tmp_path) == ["ps1"] and load_assignment(tmp_path, "ps1").cases
    with pytest.raises(AutograderError, match="would have the same name"):
        register(tmp_path, MASTER)


def test_a_cell_with_blanks_is_the_answer_of_a_question_without_a_solution(tmp_path):
    tests = [marker("BEGIN TESTS"), case("z", "2"), marker("END TESTS")]
    cells = [marker("BEGIN QUESTION\nname: q1"), cell("n = 1  # z = ..."), cell("z = ..."), *tests]
    template = load_assignment(write_master(tmp_path, [*cells, marker("END QUESTION")]), MASTER).templates[0]
    assert [(each.source, each.question) for each in template.cells if each.role == "answer"] == [("z = ...", "q1")]
