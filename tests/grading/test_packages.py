import pytest

from autograder.grading.packages import packages_to_preload
from tests.grading.courses import answer, grader_for, native_course, script, statuses


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import pandas as pd, math", ("pandas",)),
        ("def f():\n    from scipy import (stats,\n  nothing_like_it)", ("scipy", "scipy.stats")),
        ("from sklearn.metrics.pairwise import cosine_similarity", ("sklearn.metrics",)),
        ("import scipy.linalg, numpy", ()),
        ("import antigravity, pip.__main__, pandas.conftest, scipy._lib", ("pandas", "scipy")),
        ("import os\nos.environ['X'] = '1'\nimport pandas", ()),
        ("import sympy", ()),
    ],
)
def test_which_packages_are_preloaded(source, expected):
    assert packages_to_preload([source], ["lib/sympy.py"], {"numpy", "scipy.linalg"}) == expected


def test_a_student_finds_loaded_what_they_import_and_nothing_of_another(tmp_path):
    tests = """
        import pytest

        @pytest.mark.question("loaded")
        def test_loaded(student):
            assert student.loaded() == student.WANTED
    """
    reference = "WANTED = []\ndef loaded():\n    return []"
    code = """
        from sys import modules
        BEFORE = [name for name in ("scipy.constants", "scipy.fft", "scipy.linalg", "PIL.Image") if name in modules]
        import {0}
        WANTED = {1}
        def loaded():
            return BEFORE
    """
    names = ["scipy.constants", "math", "PIL.Image", "scipy.linalg", "math", "scipy.constants"]
    with grader_for(native_course(tmp_path, [answer("loaded")], reference, tests)) as grader:
        for name in names:
            result = grader.grade(script(code.format(name, [name] * ("." in name))))
            assert statuses(result) == {"loaded": "passed"}, name
