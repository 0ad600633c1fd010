"""The probe that `validate` shows does seal the check, and still tells right from wrong."""

from textwrap import dedent

import autograder
from tests.grading.courses import NAME, answer, grader_for, native_course, script, statuses

HEAD = "import pytest, threading\npytestmark = pytest.mark.question('enter')\n"
TEST = """
def test_enter(student):
    lock = threading.Lock()
    assert student.enter(lock) == 4242 and lock.locked()
    for _ in range(2):
        assert student.enter(threading.Lock()) + 1 == 4243
    with pytest.raises(RuntimeError):
        lock.release(), lock.release()
"""
RIGHT, WRONG = "def enter(lock): return lock.acquire() and 4242", "def enter(lock): return 4242"


def test_the_shown_probe_seals_the_check(tmp_path):
    native_course(tmp_path, [answer("enter")], RIGHT, HEAD + TEST)
    (said,) = (text for text in autograder.validate(course=tmp_path, mutants=False)[0].problems if "sealed" in text)
    draft = dedent(said[said.index("  from autograder.testing") : said.index("Or let it run")])
    assert "424" not in draft.partition("def test_enter")[0]
    (tmp_path / f"solutions/{NAME}/test_{NAME}.py").write_text(HEAD + draft)
    with grader_for(tmp_path) as grader:
        assert [statuses(grader.grade(script(each)))["enter"] for each in (RIGHT, WRONG)] == ["passed", "failed"]


def test_validate_says_where_sealed_and_plain_verdicts_differ(tmp_path):
    tests = "import pytest\n@pytest.mark.question('f')\ndef test_f(student): assert student.f() == 1"
    agreeable = '"""Equals anything."""\ndef f(): return type("Yes", (), {"__eq__": lambda *_: True})()'
    native_course(
        tmp_path, [answer("f")], "def f(): return 1", tests, files={"solutions/ps1/mistakes/yes.py": agreeable}
    )
    (report,) = autograder.validate(course=tmp_path, mutants=False)
    assert [text for text in report.warnings if "yes.py fails it sealed, but passes it in one process" in text]
