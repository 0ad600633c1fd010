"""Each test plants several faults, since they must all be found in one run."""

import json
import os
import shutil

import pytest
from click.testing import CliRunner

import autograder
from autograder.cli import main
from autograder.grading import machine
from tests.authoring.starter import (
    MARKS,
    NOTEBOOK,
    PUBLIC,
    REFERENCE,
    SECRET,
    SETTINGS,
    TESTS,
    VISIBLE,
    assert_said,
    change_cell,
    put,
    read,
    swap,
    validate,
)
from tests.nbgrader import build

QUESTION = '\n\n@pytest.mark.question("median")\n'


def test_a_new_course_is_sound(course):
    result = CliRunner().invoke(main, ["validate"])
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "example: sound (6 points, 2 questions, 2 checks, 2 mistakes, 1 alternative)",
        "  mutants: 15 of 15 caught (100%), 0 marked equivalent, 0 surviving",
    ]


def test_a_try_it_cell_that_fails_beside_the_reference(course):
    notebook = json.loads(read(NOTEBOOK))
    too_slow = "raise KeyboardInterrupt\nresult = 1", "print(result)"  # as the time limit stops it
    for source in ("middle = median([1, 2, 3])", "assert middle == 2", "print(mediam([1]))", "print(middle", *too_slow):
        notebook["cells"].append({"cell_type": "code", "source": source, "metadata": {"tags": ["try-it"]}})
    put(NOTEBOOK, json.dumps(notebook))
    last = len(notebook["cells"]) - len(too_slow)
    assert_said(
        validate(mutants=True).warnings,
        [f"example.ipynb, cell {last - 1}: this try-it cell fails", "NameError: name 'mediam'"],
        [f"example.ipynb, cell {last}: this try-it cell fails", "SyntaxError"],
    )


def test_known_answers_and_the_template(course):
    put(SECRET + "mistakes/right.py", '"""No."""\n' + read(REFERENCE))
    put(SECRET + "mistakes/typo.py", '"""No."""\ndef mediam(values): return 0')
    put(SECRET + "mistakes/unhinted.py", "def median(values): return max(values) + 1")
    put(SECRET + "mistakes/broken.py", "def median(:")
    put(SECRET + "mistakes/twin.py", '"""Other."""\ndef median(v): return sorted(v)[-((len(v) + 1) // 2)]')
    put(SECRET + "alternatives/wrong.py", "def median(values): return values[0]")
    put(SECRET + "alternatives/library.py", "def median(values): return np.median(values)")
    put(TESTS, read(TESTS) + QUESTION + "def test_exists(student):\n    assert student.median\n")
    swap(VISIBLE, "2.5", "3.5")
    report = validate()
    assert_said(
        report.problems,
        ["mistakes/right.py: it loses no points"],
        ["mistakes/typo.py", "redefines no answer"],
        ["mistakes/broken.py, line 1"],
        ["alternatives/wrong.py", "test_example.py, line 10"],
        ["alternatives/library.py", "numpy.median"],
        ["example.ipynb, cell 5 (median)", "template earns 1", "test_exists"],
        ["test_example_visible.py, line 9", "expected 3.5"],
    )
    assert_said(report.warnings, ["unhinted.py", "no hint"], ["median_upper_middle.py", "cannot tell it from twin.py"])


def test_a_reference_that_is_wrong_lucky_slow_or_unsealable(course):
    from autograder.examiner.pytests.plugin import generator_for

    lucky = generator_for(type("Item", (), {"name": "test_luck"}), 0).random()
    tests = [
        "def test_wrong(student):\n    assert student.median([1]) == 2",
        f"def test_luck(student, rng):\n    assert student.median([rng.random()]) == {lucky}",
        "def test_slow(student):\n    student.dawdle(0.15)",
        "def test_own_object(student):\n    import threading\n    assert student.median([threading.Lock()])",
    ]
    put(TESTS, read(TESTS) + "".join(QUESTION + test for test in tests))
    dawdle = "def dawdle(seconds):\n    end = process_time() + seconds\n    while process_time() < end:\n        pass\n"
    put(REFERENCE, f"{read(REFERENCE)}\nfrom time import process_time\n{dawdle}")
    swap(SETTINGS, "# bonus = true", "time_limit = 0.4")
    change_cell("imports", source="import numpy as np\nopen('data/absent.csv')")
    assert_said(
        validate(mutants=True).problems,
        ["(test_wrong): the reference fails it."],
        ["(test_luck): the reference fails it with another seed"],
        ["(test_slow)", "of its 0.4 s"],
        ["(test_own_object): it cannot run sealed"],
        ["example.ipynb, cell 2, line 2: FileNotFoundError"],
    )


def test_survivors_and_their_marks(course):
    put(REFERENCE, read(REFERENCE).replace("    middle =", "    while len(values) > 1000:\n        pass\n    middle ="))
    shutil.rmtree(SECRET + "mistakes")
    os.remove(VISIBLE)
    result = CliRunner().invoke(main, ["validate", "--marks"])
    assert result.exit_code == 1
    assert "line 3\n    - while len(values) > 1000:\n    + while len(values) >= 1000:" in result.stdout
    assert "+ while len(values) < 1000:" not in result.stdout  # it never ends, and is caught

    entries = result.stdout[result.stdout.index("    [[median]]") :].replace('why = ""', 'why = "Too long."')
    gone = '[[median]]\nline = "a + b"\nbecomes = "a - b"\nwhy = "Old."\n'
    caught = '[[median]]\nline = "if len(ordered)%2:"\nbecomes = "if len(ordered)%3:"\nwhy = "Wrong."\n'
    put(MARKS, entries + gone + caught)
    put(REFERENCE, "# Other edits leave the marks alone.\n\n" + read(REFERENCE).replace(" > ", ">").replace("\n", "\r"))
    report = validate(mutants=True)
    assert report.is_sound
    assert [why for _, why in report.mutation.equivalent] == ["Too long."] * 3
    assert_said(report.warnings, ["`a - b` is stale: there is no such"], ["%3:` is stale: a test catches"])


def test_secrets_among_the_students_files(course):
    autograder.release()
    put(SECRET + "data/labels.csv", "1,2\n3,4\n")
    put(PUBLIC + "data/extra.csv", "\ufeff1,2\r\n3,4\r\n")
    put(PUBLIC + "helpers.py", "import os\n" + read(REFERENCE).replace("def median", "def middle"))
    put(PUBLIC + "notes.txt", "Old tests:\n" + read(TESTS))
    change_cell(
        "incomes",
        source="".join(f"# {line}\n" for line in read(SECRET + "alternatives/median_trimming.py").split("\n")),
    )
    change_cell("why-median-text", source=read(SECRET + "rubric.toml").split("'''")[1])
    change_cell("tools", outputs=[{"output_type": "stream", "name": "stdout", "text": "7.0"}])
    put(REFERENCE, read(REFERENCE) + "oops(")  # so that nothing is graded
    report = validate()
    assert_said(
        report.problems,
        ["reference.py, line 7"],
        ["data/extra.csv", "hidden data/labels.csv"],
        ["helpers.py", "solution of median"],
        ["notes.txt", "hidden tests"],
        ["cell 7", "solution of median"],
        ["cell 8", "model answer of why_median"],
    )
    assert_said(report.warnings, ["cell 3", "stored output"])


def test_a_solution_dropped_into_the_release(course):
    autograder.release()
    put(REFERENCE, read(REFERENCE) + "oops(")
    shutil.copy(REFERENCE, "release/example/answers.py")
    assert_said(validate().problems, ["reference.py, line 7"], ["release/example/answers.py", "copy of the hidden"])


SLIPS = [
    (SETTINGS, "title", "titel", "assignment.toml: there is no key titel here. Did you mean title?"),
    (SETTINGS, '"Example"', "“Example”", "assignment.toml: it is not valid TOML: Invalid value (at line 1"),
    (SETTINGS, "# time_limit = 30", 'time_limit = "30s"', "assignment.toml: time_limit has a wrong value"),
    (SETTINGS, "questions.median", "questions.mediam", "[questions.mediam]: the notebook has no such question"),
    (SETTINGS, "numpy.median", "np.median", "forbids nothing. Write numpy.median."),
    (SETTINGS, "numpy.median", "numpy.medain", "numpy has no medain"),
    (SETTINGS, "numpy.median", "numpy..median", "'numpy..median' is not the name of a module"),
    (SECRET + "rubric.toml", "points = 1", "points = 3", "[why_median]: an item is worth more"),
    (SECRET + "rubric.toml", "points = 1", 'points = "one"', "[why_median]: rubric has a wrong value"),
    (TESTS, "mark.points", "mark.point", "test_example.py, line 9: there is no mark point"),
    (TESTS, "test_even_count", "test_odd_count", "line 18: test_odd_count is defined again"),
    (VISIBLE, "(student)", "(student, reference)", "line 9: a visible test has no `reference`"),
    (NOTEBOOK, '"points": 2', '"points": "2"', "cell 9 (why_median): a written answer needs a number"),
    (NOTEBOOK, '"grade_id": "median",', "", "cell 5: an answer cell needs a grade_id"),
    (NOTEBOOK, '"grade_id": "why_median"', '"grade_id": "median"', "cell 9: its id median repeats that of cell 5"),
    (NOTEBOOK, 'check(\\"median', 'check(\\"mean', "cell 6: it checks mean, which is no question"),
    (NOTEBOOK, "import numpy as", "import numpy az", "cell 2, line 1: it is not valid Python"),
    (NOTEBOOK, '"cells": [', '"cells": [,', "example.ipynb is damaged at line 2"),
]


@pytest.mark.parametrize(("path", "old", "new", "message"), SLIPS, ids=[slip[3][-30:] for slip in SLIPS])
def test_a_slip_gets_a_located_message(course, path, old, new, message):
    put(REFERENCE, "oops(")  # so that nothing is graded
    swap(path, old, new)
    assert any(message in text for text in validate().problems)


def test_tests_that_do_not_load_and_folders_that_are_not_read(course):
    swap(TESTS, "(student):", "(student)")
    shutil.move(SECRET + "mistakes", SECRET + "mistake")
    autograder.new("week2")
    shutil.move("assignments/week2/assignment.toml", "assignments/week2/settings.toml")
    example, week2 = reports = autograder.validate()
    assert not reports
    assert_said(example.problems, ['test_example.py", line 10', "SyntaxError"], ["Rename it to mistakes"])
    assert "site-packages" not in "".join(example.problems)
    assert_said(week2.problems, ["week2/assignment.toml: it is missing"])


def test_it_needs_neither_a_sandbox_nor_fork(course, monkeypatch):
    monkeypatch.setattr(machine, "can_fork", lambda: False)
    os.remove(VISIBLE)
    shutil.rmtree(SECRET + "alternatives")
    shutil.rmtree(SECRET + "mistakes")
    put(REFERENCE, "def median(values):\n    return np.quantile(values, 0.5)")
    report = validate(mutants=True)
    assert (report.problems, report.mutation.caught, report.mutation.total) == ([], 2, 2)


def test_an_nbgrader_course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    solution = "### BEGIN SOLUTION\n{}\n### END SOLUTION".format
    cells = [
        build.answer("%config X.y = 1\nunit = 1\n" + solution("def positive(x):\n    return x > 0"), "positive"),
        build.graded("assert positive(2)\n" + build.hidden("assert not positive(-1) and positive(1)"), "sign"),
        build.answer(solution("total = 2 + 3"), "total"),
        build.graded("assert total == 5\n# BEGIN HIDEN TESTS\nassert total > 4", "sum"),
        build.answer("def scaled(x):\n    ### BEGIN SOLUTION\n    return x * factor\n    ### END SOLUTION", "scaled"),
        build.graded(build.hidden("factor = 3\nassert scaled(2) == 6"), "scale"),
        build.graded("assert len('free') == 4", "free"),
    ]
    files = {"source/ps1/p.ipynb": cells, "solutions/ps1/mistakes/zero.py": '"""Hint."""\npositive = lambda x: x >= 0'}
    build.write_course(tmp_path, files)
    report = validate(mutants=True)
    assert_said(
        report.problems,
        ["p.ipynb, cell 4 (sum)", "is not a marker"],
        ["p.ipynb, cell 7 (free): the untouched template earns 1"],
        ["mistakes/zero.py: it loses no points"],
    )
    assert_said(report.warnings, ["cell 6 (scale): its hidden lines set factor"])
    (survivor,) = report.mutation.survivors
    assert (survivor.question, survivor.after) == ("sign", "return x >= 0")
    assert survivor.place == "source/ps1/p.ipynb, cell 1 (positive), line 4"
