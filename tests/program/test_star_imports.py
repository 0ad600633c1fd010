"""With `import *`, the order of a test's imports and definitions decides what a name means, as in plain pytest."""

import re
import subprocess
import sys

import pytest

from tests.grading.courses import grader_for, write
from tests.program.shop import lost, program_course

RIGHT = "from math import pow\ndef gcd(a, b):\n    return gcd(b, a % b) if b else a\ndef limit():\n    return 6\n"
ANSWERS = {
    "right": RIGHT,
    "wrong": RIGHT.replace("else a", "else 1"),
    "incomplete": RIGHT.replace("def limit", "def bound"),
    "with helpers of its own": f"{RIGHT}def twice(x):\n    return 0\ndef test_mine():\n    pass\n",
}
STAR, GCD = "from answer import *\n", "def test_gcd():\n    assert gcd(12, 18) == 6\n"
SUITES = {
    "alone": {"test_it.py": f"{STAR}{GCD}def test_limit():\n    assert limit() == 6 and str(pow(2, 2)) == '4.0'"},
    "before a helper": {
        "test_it.py": f"{STAR}def twice(x):\n    return 2 * x\ndef test_gcd():\n    assert twice(gcd(12, 18)) == 12"
    },
    "before a name of the reference's": {"test_it.py": f"{STAR}def gcd(a, b):\n    return 6\n{GCD}"},
    "after a name of the reference's": {"test_it.py": f"def gcd(a, b):\n    return 6\n{STAR}{GCD}"},
    "hiding a builtin": {
        "test_it.py": f"{STAR}FOUR = str(pow(2, 2))\ndef test_four():\n    assert (FOUR, gcd(4, 8)) == ('4.0', 4)"
    },
    "of a library, afterwards": {"test_it.py": f"from answer import gcd\nfrom math import *\n{GCD}"},
    "of a helper": {"test_it.py": f"from helpers import *\n{GCD}", "helpers.py": "from answer import gcd"},
    "in a helper": {"test_it.py": f"from helpers import gcd\n{GCD}", "helpers.py": STAR},
    "twice over": {"test_it.py": f"from helpers import *\n{GCD}", "helpers.py": STAR},
}


def lost_in_plain_pytest(folder, files):
    write(folder, files)
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "--tb=no", "-rp", "test_it.py"]
    report = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return set(re.findall(r"def (test_\w+)", files["test_it.py"])) - set(re.findall(r"PASSED \S+::(\w+)", report))


@pytest.mark.parametrize("suite", SUITES)
def test_the_verdicts_are_those_of_plain_pytest(tmp_path, suite):
    course = program_course(tmp_path / "course", {"answer.py": ""}, {"answer.py": RIGHT} | SUITES[suite])
    with grader_for(course) as grader:
        for name, answer in ANSWERS.items():
            expected = lost_in_plain_pytest(tmp_path / name, {"answer.py": answer} | SUITES[suite])
            files = {"answer.py": answer.encode()}
            sealed = lost(grader.grade(files))
            beside = {id for id, status in grader.cross_check(files).items() if status != "passed"}
            assert (set(sealed), beside) == (expected, expected), name
            assert "held" not in sealed.values()


def test_beside_the_code_it_brings_every_name_of_the_students(tmp_path):
    tests = f"{STAR}SIX = max(6, 1)\ndef test_gcd():\n    assert gcd(12, 18) == SIX"
    with grader_for(program_course(tmp_path, {"answer.py": ""}, {"answer.py": RIGHT, "test_it.py": tests})) as grader:
        files = {"answer.py": f"{RIGHT}max = min".encode()}
        assert lost(grader.grade(files)) == {}
        assert grader.cross_check(files) == {"test_gcd": "failed"}


@pytest.mark.parametrize(
    ("package", "use"),
    [
        ("from . import units", "units.to_cm"),
        ("__all__ = ['units']", "units.to_cm"),
        ("from .units import *", "units.to_cm"),
        ("import geo.units as u", "u.to_cm"),
        ("from .units import to_cm as cm", "cm"),
    ],
)
def test_it_brings_a_packages_modules_and_what_it_takes_from_them(tmp_path, package, use):
    starters = {"geo/__init__.py": "", "geo/units.py": ""}
    solved = {"geo/__init__.py": package, "geo/units.py": "def to_cm(m):\n    return 100 * m"}
    tests = f"from geo import *\ndef test_cm():\n    assert {use}(2) == 200\ndef test_other():\n    assert len('a')"
    with grader_for(program_course(tmp_path, starters, solved | {"test_it.py": tests})) as grader:

        def lost_with(old, new):
            return lost(grader.grade({path: text.replace(old, new).encode() for path, text in solved.items()}))

        assert lost_with("100 * m", "m * 100") == {}
        assert lost_with("100", "10") == {"test_cm": "failed"}
        assert lost_with("return", "return return") == {"test_cm": "error"}


def test_a_module_that_exits_on_import_fails_sealed_and_beside(tmp_path):
    solved = {"answer.py": RIGHT, "test_it.py": STAR + GCD}
    with grader_for(program_course(tmp_path, {"answer.py": ""}, solved)) as grader:
        files = {"answer.py": f"{RIGHT}raise SystemExit(0)".encode()}
        assert lost(grader.grade(files)) == grader.cross_check(files) == {"test_gcd": "error"}
