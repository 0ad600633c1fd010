"""Right answers among the things that students leave in their work, and failures that this machine causes."""

import pytest

from autograder.candidate.faults import MachineCause
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, script, statuses

CELLS = [cell("import os\nSCALE = 2"), answer("median"), answer("q2", "def words():\n    raise NotImplementedError")]
MEDIAN = "def median(x):\n    return sorted(x)[len(x) // 2] * SCALE // 2\n"
WORDS = "def words():\n    return 'one two'\n"
TESTS = """
import pytest

@pytest.mark.question("median")
@pytest.mark.parametrize("x", [[3, 1, 2], [2]])
def test_median(student, x):
    assert student.median(x) == 2

@pytest.mark.question("q2")
def test_words(student):
    assert student.words() == "one two"
"""
PASSED = {"median": "passed", "q2": "passed"}


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    files = {f"assignments/{NAME}/data/x.txt": "one two"}
    course = native_course(tmp_path_factory.mktemp("course"), CELLS, MEDIAN + WORDS, TESTS, "time_limit = 3", files)
    with grader_for(course) as grader:
        yield grader


def grade(grader, before=(), median=MEDIAN, words=WORDS, after=(), files=None):
    cells = [CELLS[0], *map(cell, before), answer("median", median), answer("q2", words), *map(cell, after)]
    return grader.grade({f"{NAME}.ipynb": notebook(*cells), **(files or {})})


DATABASE = """
import sqlite3
sqlite3.connect("data/a.db").execute("create table t as select 'one two'").connection.close()
base = os.path.join("/Users", "ada", "")
"""


def reading(expression):
    return f"def words():\n    return {expression}\n"


@pytest.mark.parametrize(
    ("before", "expression"),
    [
        (["%cd data"], "open('x.txt').read()"),
        (["cd data"], "open('x.txt').read()"),
        (["%pushd data\ntext = open('x.txt').read()\n%popd", "pwd"], "open('data/x.txt').read() and text"),
        (["%cd /content/drive/MyDrive/ps1"], "open('data/x.txt').read()"),
        (["base = '/Users/ada/course/'"], "open(base + 'data/x.txt').read()"),
        (["base = 'C:\\\\Users\\\\ada'"], "open(base + '\\\\data\\\\x.txt').read()"),
        (["from pathlib import Path"], "(Path.home() / 'Desktop' / 'x.txt').read_text()"),
        (["import numpy as np\nb = os.path.join('/home', 'ada')"], "' '.join(np.loadtxt(f'{b}/data/x.txt', str))"),
        (["b = '/content/drive/'"], "open(f'{b}data/' + os.listdir(b + 'data')[0]).read()"),
        (["b = '/content/'\nwith open(b + 'new.txt', 'w') as f: f.write('one two')"], "open(b + 'new.txt').read()"),
        (
            ["b = '/content/drive/hw/out'\nos.makedirs(b)\nopen(b + '/a', 'w').write('one two')"],
            "open(b + '/a').read()",
        ),
        (
            [DATABASE, "db = sqlite3.connect(base + 'data/a.db')"],
            "db.execute('select * from t').fetchone()[0]",
        ),
        (["from sqlite3 import connect\nb = '/content/'"], "connect(b + 'new.db') and 'one two'"),
        (["import numpy as np\nb = '/content/'\nnp.savetxt(b + 'out/x.txt', [1])"], "open('data/x.txt').read()"),
        (["import shutil\nshutil.copy2('data/x.txt', 'y.txt')"], "open('y.txt').read()"),
    ],
)
def test_code_finds_its_data(grader, before, expression):
    result = grade(grader, before, words=reading(expression))
    assert (statuses(result), result.incidents) == (PASSED, [])


def test_code_that_catches_errors_runs_as_written(grader):
    words = """
        import contextlib, inspect
        def depth(n):
            try: return depth(n + 1)
            except RecursionError: return n
        def parts():
            try: raise ExceptionGroup("", [OSError()])
            except* OSError: yield "one"
            for _ in range(2):
                with contextlib.suppress(KeyError):
                    try: {}[0]
                    except KeyError: raise
                    continue
                yield "two"
                break
        def words():
            assert depth(0) and "except*" in inspect.getsource(parts)
            return " ".join(parts())
    """
    assert statuses(grade(grader, words=words)) == PASSED


def test_a_wrong_path_stays_wrong(grader):
    assert statuses(grade(grader, words=reading("open('dat' + '/x.txt').read()")))["q2"] == "error"


def test_a_lone_run_is_a_magic(grader):
    assert statuses(grade(grader, words="run mine.py", files={"mine.py": WORDS.encode()})) == PASSED


@pytest.mark.parametrize(
    "scratch",
    [
        "median = median([3, 1, 2])\nassert median == 2",
        "del median",
        "%%time\nmedian = median([1])",
        "for words in words().split(): pass",
        "sorted = 1",
    ],
)
def test_a_scratch_cell_costs_nothing(grader, scratch):
    result = grade(grader, after=[scratch])
    assert (statuses(result), result.incidents) == (PASSED, [])


def test_a_later_definition_counts_and_a_helper_may_become_its_value(grader):
    words = "def text(): return 'one two'\n" + reading("text") + "text = text()"
    result = grade(grader, words=words, after=["median = 1", "median = lambda x: 0"])
    assert statuses(result) == {"median": "failed", "q2": "passed"}


@pytest.mark.parametrize(
    "source",
    [
        MEDIAN + WORDS + "if __name__ == '__main__':\n    SCALE = 10\n    os.chdir('data')\n    input()",
        MEDIAN + "log = ['one', 'two']\n" + reading("' '.join(log)") + "if '__main__' == __name__:\n    log.clear()",
        MEDIAN + reading("text") + "if __name__ == '__main__':\n    text = 'one two'",
    ],
)
def test_a_scripts_demonstration_runs_only_if_an_answer_needs_it(grader, source):
    result = grader.grade(script(source))
    assert (statuses(result), result.incidents) == (PASSED, [])


MODEL = """
class Model:
    weights = "untrained"
    def cuda(self): raise AssertionError("Torch not compiled with CUDA enabled")
    def train(self): self.weights = "one two"
model = Model()
"""
TRAIN, SAVE = "for epoch in range(2):\n    model.cuda().train()\n", "open('weights.txt', 'w').write(model.weights)"
SUPPRESSED = "import contextlib\nwith contextlib.suppress(AssertionError):\n    model.cuda().train()"
CAREFUL = b"""
try: import absent_package as p
except ImportError: p = None
def text(): return p and p.text()
def other(): return "wrong"
"""
MODULES = {"mine.py": b"import absent_package", "careful.py": CAREFUL}


@pytest.mark.parametrize("training", [[TRAIN + SAVE], [TRAIN, SAVE], ["1 / 0\n" + SAVE]])
def test_failed_training_does_not_overwrite_the_weights(grader, training):
    words = reading("open('weights.txt').read()")
    assert statuses(grade(grader, [MODEL, *training], words=words, files={"weights.txt": b"one two"})) == PASSED


@pytest.mark.parametrize(
    ("before", "words", "cause"),
    [
        (["import absent_package as p"], reading("p.words()"), MachineCause.PACKAGE),
        (["from absent_package import *"], reading("splendid()"), MachineCause.PACKAGE),
        (["import absent_package\ntext = absent_package.text()"], reading("text"), MachineCause.PACKAGE),
        ([], "def words():\n    import absent_package", MachineCause.PACKAGE),
        ([], "from mine import words", MachineCause.PACKAGE),
        ([MODEL, TRAIN], reading("model.weights"), MachineCause.GPU),
        ([MODEL, TRAIN, SAVE], reading("open('weights.txt').read()"), MachineCause.GPU),
        (["import socket"], reading("socket.socket()"), MachineCause.NETWORK),
        (["!wget $URL"], reading("open('y.txt').read()"), MachineCause.NETWORK),
        (["try: import absent_package as p\nexcept ImportError: p = None"], reading("p.words()"), MachineCause.PACKAGE),
        ([MODEL], "def words():\n    try: model.cuda()\n    except: return ''", MachineCause.GPU),
        ([MODEL, SUPPRESSED], reading("model.weights"), MachineCause.GPU),
        ([], "def words():\n    try: os.symlink('data', 'link')\n    except OSError: pass", MachineCause.DENIED),
        (["import careful"], reading("careful.text()"), MachineCause.PACKAGE),
        ([DATABASE], reading("sqlite3.connect(f'file:{base}data/a.db', uri=True)"), MachineCause.PATH),
        (["b = '/Users/ada/'"], reading("os.open(b + 'data/x.txt', os.O_RDONLY)"), MachineCause.PATH),
        ([], reading("os.symlink('data', 'link')"), MachineCause.DENIED),
    ],
)
def test_a_failure_that_this_machine_caused_holds_only_what_depends_on_it(grader, before, words, cause):
    wrong = "def median(x): return x[0]"
    median, q2 = grade(grader, before, wrong, words, files=MODULES).questions
    assert [check.status for check in median.checks] == ["failed", "passed"]
    assert (q2.status, q2.points, q2.checks[0].cause) == ("held", None, cause)
    assert q2.checks[0].message.startswith("The line `")


@pytest.mark.parametrize(
    ("before", "words"),
    [
        (["import nunpy as np"], reading("np.words()")),
        (["from os.nothing import text"], reading("text")),
        (["import helpers"], reading("helpers.words()")),
        (["import absent_package as p\ntext = ['wrong']\np.plot(text)"], reading("text")),
        (["import absent_package as p\ntext = ['wrong']\nfitted = p.Model().fit(text)"], reading("text")),
        (["import absent_package as p"], reading("'wrong' or p.words()")),
        (["try: import absent_package as p\nexcept ImportError: p = None"], reading("'wrong'")),
        (["try:\n    import google.colab\n    text = 'a'\nexcept ImportError: text = 'b'"], reading("text")),
        (["import careful"], reading("careful.other()")),
        ([], "def words():\n    try: open('absent.txt')\n    except OSError: raise"),
        (["b = '/Users/ada/'"], reading("open(b + 'absent.txt').read()")),
        ([], "def words():\n    raise PermissionError(13, 'denied')"),
    ],
)
def test_a_students_own_failure_is_not_held(grader, before, words):
    assert grade(grader, before, words=words, files=MODULES).questions[1].points == 0
