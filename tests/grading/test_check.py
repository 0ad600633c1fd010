"""A student with an unzipped release and nothing else; an author with plain pytest; an instructor's doctor."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import autograder
from autograder.grading.machine import cores, default_jobs
from tests.grading.courses import write

COURSE = Path(__file__).parents[2]
RMSE = "def rmse(y_true, y_pred):\n    return np.sqrt(np.mean((y_true - y_pred) ** 2))"
# As on Windows, and with none of the instructor's packages.
BARE = """
import os, sys
del os.fork
sys.modules.update(dict.fromkeys(["resource", "fcntl", "sqlalchemy", "pyseccomp", "flask", "jinja2", "nbformat"]))
from autograder.cli import main
main()
"""


@pytest.fixture
def unzipped(tmp_path):
    zipfile.ZipFile(COURSE / "release" / "metrics.zip").extractall(tmp_path)
    return tmp_path / "metrics"


def run(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)


def test_check_fails_the_template_and_passes_the_reference(unzipped):
    blank = run(unzipped, "-c", BARE, "check")
    assert blank.returncode == 1 and "mcc: not answered yet" in blank.stdout
    (unzipped / "mine.py").write_bytes((COURSE / "solutions/metrics/reference.py").read_bytes())
    right = run(unzipped, "-c", BARE, "check", "mine.py")
    assert right.returncode == 0 and "Hidden checks remain" in right.stdout


def test_check_says_what_differs(unzipped):
    notebook = json.loads((unzipped / "metrics.ipynb").read_text())
    next(cell for cell in notebook["cells"] if cell["id"] == "rmse")["source"] = "def rmse(a, b):\n    return 7"
    (unzipped / "metrics.ipynb").write_text(json.dumps(notebook))
    report = autograder.check(folder=unzipped, quiet=True)
    assert not report.passed and "result is 7, expected 0.816" in str(report)


def test_check_runs_from_a_notebook_cell(unzipped):
    sources = ["import autograder, numpy as np", "def rmse(a, b): return 7", "autograder.check('rmse')"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in [*sources, RMSE, sources[-1]]])
    NotebookClient(notebook, resources={"metadata": {"path": str(unzipped)}}).execute()
    wrong, right = ("".join(output.get("text", "?") for output in notebook.cells[n].outputs) for n in (2, 4))
    assert "1 of 1 checks fail" in wrong and right.startswith("rmse: ok\n") and "?" not in wrong + right


def test_plain_pytest_tries_hidden_tests_on_the_reference():
    done = run(COURSE, "-m", "pytest", "-q", "-pno:cacheprovider", "solutions/metrics", "solutions/naive_bayes")
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout


def test_doctor_tries_the_sandbox_and_says_where_there_is_none(monkeypatch):
    diagnosis = autograder.doctor(course=COURSE)
    assert diagnosis.can_grade and diagnosis.promises[f"cannot read {COURSE.resolve() / 'solutions'}"]
    monkeypatch.setenv("AUTOGRADER_LANDLOCK_ABI", "0")
    done = run(COURSE, "-c", "import os; os.geteuid = lambda: 1000; import autograder.__main__", "doctor")
    assert done.returncode == 1 and "no Landlock" in done.stdout and "Grade as root" in done.stdout


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "50000 100000"}, True),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, True),
        ({"memory.max": str(1 << 30)}, True),
        ({"cpu.max": "max 100000", "memory.max": "max"}, False),
    ],
)
def test_the_default_worker_count_respects_a_containers_share(tmp_path, files, limited):
    unlimited = default_jobs(tmp_path)
    write(tmp_path, files)
    assert default_jobs(tmp_path) == (1 if limited else unlimited) <= len(cores())
