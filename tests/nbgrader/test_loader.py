import subprocess
import sys
from fractions import Fraction

import pytest

from autograder.course import assignment_names, load_assignment, submissions_folder
from autograder.course.nbgrader.config import read_config
from autograder.course.notebooks import read_notebook
from autograder.errors import AutograderError
from tests.nbgrader.build import answer, cell, given, graded, hidden, manual, notebook, task, text, write_course

DOUBLE = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
CELLS = [
    given("LIMIT = 3", "setup"),
    answer(DOUBLE, "double"),
    graded("assert double(1) == 2\n" + hidden("assert double(21) == 42"), "test_double", 1.5),
    text("Why?"),
    manual("Because.", "why", 2),
    task("Plot it.\nBEGIN MARK SCHEME\nAxes: 1\nEND MARK SCHEME", "plot", 3),
]


def load(tmp_path, files=None, config=""):
    return load_assignment(write_course(tmp_path, {"source/ps1/a.ipynb": CELLS} | (files or {}), config), "ps1")


def test_each_kind_of_cell(tmp_path):
    cells = load(tmp_path).templates[0].cells
    assert [(each.role, each.question, each.source) for each in cells] == [
        ("given", None, "LIMIT = 3"),
        ("answer", "test_double", "def double(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"),
        ("test", "test_double", "assert double(1) == 2"),
        ("text", None, "Why?"),
        ("answer", "why", "YOUR ANSWER HERE"),
        ("text", "plot", "Plot it."),
    ]
    assert [each.master for each in cells] == [each["source"] for each in CELLS]


def test_questions(tmp_path):
    assert [(q.name, q.points, q.manual, q.prompt, q.model_answer) for q in load(tmp_path).questions] == [
        ("test_double", Fraction(3, 2), False, "", ""),
        ("why", 2, True, "Why?", "Because."),
        ("plot", 3, True, "Plot it.", "Axes: 1"),
    ]


def test_reference_and_blank_hold_no_hidden_test(tmp_path):
    assignment = load(tmp_path)
    reference, blank = (read_notebook(files["a.ipynb"], "a") for files in (assignment.reference, assignment.blank))
    assert [each.source for each in reference[1:3]] == ["def double(x):\n    return 2 * x", "assert double(1) == 2"]
    assert [each.source for each in blank] == [each.source for each in assignment.templates[0].cells]


def test_only_repeated_ids_get_their_notebooks_name(tmp_path):
    assignment = load(tmp_path, {"source/ps1/b.ipynb": [manual("x", "why"), graded("1", "other")]})
    assert [question.name for question in assignment.questions] == ["test_double", "a/why", "plot", "b/why", "other"]


@pytest.mark.parametrize(("typed", "points"), [("2.5", 2.5), ("", 0), (-1, 0), (None, 0)])
def test_the_oldest_schema(tmp_path, typed, points):
    old = cell("assert True") | {"metadata": {"nbgrader": {"grade": True, "grade_id": "q", "points": typed}}}
    assert load(tmp_path, {"source/ps1/a.ipynb": [old]}).questions[0].points == points


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([graded("1", "q"), answer("1", "q")], r"cell 2 \(q\): its id repeats that of .*cell 1"),
        ([graded("1", "")], "cell 1: it has points but no id"),
        ([graded("1", "q", "two")], r"cell 1 \(q\): its points are 'two'"),
        (notebook([], language="R"), "written in R"),
        ('{"cells": [', "a.ipynb is truncated"),
    ],
)
def test_an_unusable_master_is_named(tmp_path, content, message):
    with pytest.raises(AutograderError, match=message):
        load(tmp_path, {"source/ps1/a.ipynb": content})


def test_options_that_courses_set(tmp_path):
    config = """
        c = get_config()
        c.CourseDirectory.root = "/home/somebody/else"
        c.CourseDirectory.source_directory = "masters"
        c.CourseDirectory.submitted_directory = "in"
        c.CourseDirectory.ignore.append("*.bak")
        c.IncludeHeaderFooter.header = "masters/top.ipynb"
        c.IncludeHeaderFooter.footer = "end.ipynb"
        c.ClearSolutions.code_stub = {"python": "pass"}
        c.ClearSolutions.begin_solution_delimeter = "<<<"
        c.ClearSolutions.end_solution_delimeter = ">>>"
        c.ExecutePreprocessor.timeout = 99
        c.LateSubmissionPlugin.penalty_method = "zero"
    """
    files = {
        "masters/ps1/a.ipynb": [answer("x = 1\n# <<<\ny = 2\n# >>>", "y")],
        "masters/ps1/old.bak": "",
        "masters/top.ipynb": [text("Name:")],
        "end.ipynb": [text("Done")],
    }
    assignment = load_assignment(write_course(tmp_path, files, config), "ps1")
    assert [each.source for each in assignment.templates[0].cells] == ["Name:", "x = 1\npass", "Done"]
    assert (assignment.settings.time_limit, assignment.files) == (99, {})
    assert (assignment_names(tmp_path), submissions_folder(tmp_path)) == (["ps1"], tmp_path / "in")
    assert read_config(tmp_path).zero_when_late


@pytest.mark.parametrize(
    ("config", "seconds"),
    [("", 30), ("c.Execute.timeout = 5; c.ExecutePreprocessor.timeout = 9", 5), ("c.Execute.timeout = None", 600)],
)
def test_time_limit(tmp_path, config, seconds):
    assert load(tmp_path, config=config).settings.time_limit == seconds


def test_the_machines_config_lies_under_the_courses(tmp_path, monkeypatch):
    write_course(tmp_path / "etc", {}, "c.Execute.timeout = 7; c.ClearSolutions.text_stub = 'machine'")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "etc"))
    config = read_config(write_course(tmp_path / "course", {}, "c.ClearSolutions.text_stub = 'course'"))
    assert (config.time_limit, config.text_stub) == (7, "course")


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("AssignLatePenalties.plugin_class", "'late.PerHour'"),
        ("Autograde.autograde_preprocessors", "['nbgrader.preprocessors.Execute', 'mine.Style']"),
        ("BaseConverter.pre_convert_hook", "print"),
        ("ExecutePreprocessor.timeout_func", "lambda cell: 5"),
    ],
)
def test_an_unsupported_option_is_named_until_it_is_waived(tmp_path, option, value):
    with pytest.raises(AutograderError, match=option):
        load(tmp_path, config=f"c.{option} = {value}")
    assert load(tmp_path, config=f"c.{option} = {value}\nc.SealedAutograder.ignore_options = ['{option}']").questions


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("import a_lost_plugin", "nbgrader_config.py does not run.*a_lost_plugin"),
        ("c.Execute.timeout = 'long'", "Execute.timeout"),
        ("c.IncludeHeaderFooter.header = 'gone.ipynb'", "gone.ipynb"),
    ],
)
def test_a_broken_config_is_named(tmp_path, config, message):
    with pytest.raises(AutograderError, match=message):
        load(tmp_path, config=config)


def test_another_directory_structure(tmp_path):
    config = "c.CourseDirectory.directory_structure = '{assignment_id}/{nbgrader_step}/{student_id}'"
    write_course(tmp_path, {"ps1/source/a.ipynb": CELLS}, config)
    assert assignment_names(tmp_path) == ["ps1"]
    with pytest.raises(AutograderError, match="directory_structure"):
        submissions_folder(tmp_path)


def test_no_secret_lies_beside_student_code(tmp_path):
    cells = [cell("import tools"), graded(hidden("from key import K\nassert count('words.txt') == K"), "q")]
    public = {"tools.py": "import more", "more.py": "", "data/x.csv": "1", "words.txt": "a"}
    secret = {"key.py": "K = 1", "draft.txt": DOUBLE, "marks.xlsx": "", "big.csv": "1" * 2000}
    dropped = {"a.md": "twin", "autotests.yml": "", "a.ipynb.bak": "", ".ipynb_checkpoints/a.py": "", "old/a.ipynb": ""}
    files = {f"source/ps1/{name}": each for name, each in (public | secret | dropped | {"a.ipynb": cells}).items()}
    config = """
        c.CourseDirectory.ignore = []
        c.CourseDirectory.include = ["*.py", "*.csv", "*.txt", "*.md"]
        c.CourseDirectory.max_file_size = 1
    """
    assignment = load(tmp_path, files, config)
    assert (set(assignment.files), set(assignment.hidden_tests)) == (set(public), set(secret))


def test_editable_files(tmp_path):
    files = {"source/ps1/marked.py": DOUBLE, "source/ps1/stub.py": "x = 0", "solutions/ps1/stub.py": "x = 1"}
    assignment = load(tmp_path, files, "c.Autograde.exclude_overwriting = {'ps1': ['marked.py', 'stub.py']}")
    assert assignment.editable == ("marked.py", "stub.py")
    assert b"2 * x" in assignment.reference["marked.py"] and b"2 * x" not in assignment.files["marked.py"]
    assert (assignment.files["stub.py"], assignment.reference["stub.py"]) == (b"x = 0", b"x = 1")


def test_our_own_settings_are_optional_extras(tmp_path):
    files = {
        "solutions/ps1/assignment.toml": "time_limit = 4\n[questions.test_double]\nbonus = true",
        "solutions/ps1/rubric.toml": "[why]\nrubric = [{text = 'Gives a cause', points = 2}]",
        "solutions/ps1/mistakes/square.py": "'Twice, not squared.'\ndef double(x): return x * x",
    }
    assignment = load(tmp_path, files)
    assert assignment.settings.time_limit == 4 and assignment.questions[0].rules.bonus
    assert (assignment.questions[1].model_answer, assignment.questions[1].rubric[0].points) == ("Because.", 2)
    assert (assignment.mistakes[0].hint, assignment.mistakes[0].questions) == ("Twice, not squared.", ("test_double",))


def test_loading_does_not_import_nbgrader(tmp_path):
    load(tmp_path, config="c.Execute.timeout = 5")
    code = "from autograder.course import *; import sys; load_assignment(Path('.'), 'ps1'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"nbgrader", "nbformat", "jinja2"} & set(modules)


def test_modules_in_a_folder_on_the_path_go_to_whoever_imports_them(tmp_path):
    cells = [
        given("from sys import path\nfolder = './code'\npath.append(folder)\nfrom tools import *", "setup"),
        graded(hidden("import key\npath.insert(0, 'old')\nimport tools"), "test"),
    ]
    marked = "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"
    files = {"a.ipynb": cells, "code/tools.py": marked, "code/key.py": "x = 1", "old/tools.py": marked}
    assignment = load_assignment(write_course(tmp_path, {f"source/ps/{k}": v for k, v in files.items()}), "ps")
    assert (set(assignment.files), set(assignment.hidden_tests)) == ({"code/tools.py"}, {"code/key.py", "old/tools.py"})
