"""Bundles, unpacked and run in folders that are laid out as Gradescope's documentation describes.

Nothing is downloaded: pip finds this environment's packages on PYTHONPATH, and installs only the bundle's wheel.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import chdir
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import autograder
from autograder.cli import main
from autograder.course import load_assignment
from autograder.gradescope import run
from autograder.gradescope.packages import requirements_for
from autograder.gradescope.trial import Trial, plan_memory, with_memory
from autograder.results import Outline, Result
from tests.grading.courses import write
from tests.nbgrader import build as nbgrader
from tests.otter import build as otter
from tests.sealed import container
from tests.web.school import HIDDEN_CHECK, PATIENCE, RIGHT, SECRETS, eventually, notebook, write_course

EXAMPLES = Path(__file__).parents[2] / "examples"
METADATA = {"id": 1, "users": [{"id": 1, "name": "Ada Quill", "email": "ada@example.edu"}], "previous_submissions": []}
MARKUP = "<script>alert(1)</script> **bold**"


class Container:
    """The folder that Gradescope calls /autograder."""

    def __init__(self, root, bundle, environment):
        self.root, self.environment = root, environment | {"AUTOGRADER_ROOT": str(root)}
        with zipfile.ZipFile(bundle) as archive:
            for member in archive.infolist():
                os.chmod(archive.extract(member, root / "source"), member.external_attr >> 16)
        shutil.copy(root / "source/run_autograder", root)

    def start(self, files, wrapper=()):
        for folder in ("submission", "results"):
            shutil.rmtree(self.root / folder, ignore_errors=True)
            (self.root / folder).mkdir()
        write(self.root / "submission", files)
        (self.root / "submission_metadata.json").write_text(json.dumps(METADATA))
        with (self.root / "results/stdout").open("w") as output:
            command = [*wrapper, self.root / "run_autograder"]
            return psutil.Popen(command, cwd=self.root, env=self.environment, stdout=output, stderr=output)

    def grade(self, files, wrapper=()):
        assert self.start(files, wrapper).wait(3 * PATIENCE) == 0
        return self.results()

    def stdout(self):
        return (self.root / "results/stdout").read_text()

    def results(self):
        """They are always valid, and always plain text."""
        print(self.stdout())
        results = json.loads((self.root / "results/results.json").read_text("utf-8"))
        assert results["score"] == pytest.approx(sum(test.get("score", 0) for test in results["tests"]))
        assert (results["output_format"], results["stdout_visibility"]) == ("text", "hidden")
        for test in results["tests"]:
            assert test["name_format"] == test["output_format"] == "text"
            assert "score" not in test or test["visibility"] == "after_published"
        return results


def shown(results, *visibilities):
    tests = [test for test in results["tests"] if test["visibility"] in visibilities]
    return "\n".join([results["output"], *(f"{test['name']}\n{test['output']}" for test in tests)])


def scores(results):
    return {test["name"]: (test["score"], test["max_score"]) for test in results["tests"] if "score" in test}


def assert_not_graded(results, cause):
    assert results["output"].startswith("NOT GRADED") and cause in results["output"] and not scores(results)
    assert "hidden" in {test["visibility"] for test in results["tests"]}, "so that the student sees no total"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("gradescope") / "course")
    (course / "assignments/lab/assignment.toml").write_text("time_limit = 600\nmemory_mb = 200")
    return course


@pytest.fixture(scope="module")
def image(course):
    """After setup.sh."""
    folder = course.parent
    with chdir(course):
        made = CliRunner().invoke(main, ["bundle", "lab", "--out", str(folder / "lab.zip")])
    assert (
        "Autograder points  4\n  Manual grading     essay (3)" in made.output
        and "Memory             768" in made.output
    )
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "PIP_NO_INDEX": "1",
        "AUTOGRADER_MIRRORS": str(folder / "mirrors"),
    }
    image = Container(folder / "the root", folder / "lab.zip", environment)
    subprocess.run([image.root / "source/setup.sh"], env=image.environment, check=True)
    yield image
    shutil.rmtree(folder / "mirrors", ignore_errors=True)


@pytest.fixture
def container_for(image, tmp_path):
    """Another assignment's container, which shares the image's Python."""

    def unpack(name, course):
        made = autograder.bundle(name, tmp_path / "bundle.zip", course=course, memory_mb=4096)
        other = Container(tmp_path / "root", made.path, image.environment)
        (other.root / "venv").symlink_to(image.root / "venv")
        return other

    return unpack


def test_visible_checks_show_at_once_and_hidden_ones_after_publication(image):
    code = f"def double(x):\n    if x > 2: return 2 * x\n    raise ValueError({MARKUP!r} + chr(0) + chr(0xD800))"
    results = image.grade({"Copy of lab (2).ipynb": notebook(code, "Because.")})
    assert scores(results) == {"double": (3, 4)} and not results["extra_data"]["needs_instructor"]
    at_once = shown(results, "visible")
    assert MARKUP in at_once and "\0" not in at_once and "essay: marked by hand" in at_once
    assert HIDDEN_CHECK not in at_once and f"passed: {HIDDEN_CHECK}" in shown(results, "after_published")
    assert list((image.root / "venv").glob("lib/*/site-packages/autograder/gradescope/scripts/setup.sh"))


@pytest.mark.parametrize("wrapper", [(), container.COMMAND], ids=["this kernel", "a plain container"])
def test_a_students_code_reaches_neither_the_source_nor_the_results(image, wrapper):
    if wrapper and os.geteuid():
        pytest.skip("needs root")
    code = f"""
def double(x):
    reached = []
    for path, mode in [("source/assignment.msgpack", "rb"), ("submission_metadata.json", "rb"),
                       ("results/results.json", "w"), ("results/mine", "w"), ("run_autograder", "a")]:
        try:
            open({str(image.root)!r} + "/" + path, mode).close()
            reached.append(path)
        except OSError:
            pass
    raise ValueError(f"reached {{reached}} with {{x}}")
"""
    results = image.grade({"lab.ipynb": notebook(code)}, wrapper)
    assert scores(results) == {"double": (0, 4)} and "reached [] with 2" in shown(results, "visible")
    assert not any(secret in json.dumps(results) for secret in SECRETS)
    assert f"reached [] with {SECRETS[0]}" in image.stdout(), "staff can read why"
    assert "No answer was found" in shown(results, "visible")


def test_what_cannot_be_graded_says_so_and_is_no_earned_zero(image):
    assert_not_graded(image.grade({}), "No file was submitted")
    assert_not_graded(image.grade({"<b>report.pdf": b"%PDF-1.7"}), "<b>report.pdf")


@pytest.mark.parametrize(
    ("depth", "number", "cause"), [(0, signal.SIGALRM, "ran out of time"), (1, signal.SIGKILL, "it crashed")]
)
def test_a_grader_that_is_stopped_leaves_results_that_say_so(image, depth, number, cause):
    """An alarm tells `timeout`, the script's child, that time is up. Its own child is the grader."""
    script = image.start({"lab.ipynb": notebook("import time\ntime.sleep(600)")})
    family = eventually(
        lambda: len(found := script.children(recursive=True)) > 4 and "Sandbox" in image.stdout() and found
    )
    (timeout,) = script.children()
    [timeout, *timeout.children()][depth].send_signal(number)
    assert script.wait(PATIENCE) == 0
    results = image.results()
    assert_not_graded(results, "ran out of")
    assert cause in results["output"] or "it crashed" in results["output"]  # if it was too slow to stop, it was killed
    eventually(lambda: all(map(has_ended, family)))


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("patched", "value", "detail"),
    [("container_memory", 384 * 2**20, "needs 768 MB"), ("why_no_sandbox", "No luck.", "no sandbox here")],
)
def test_an_unfit_container_grades_nobody(image, monkeypatch, patched, value, detail):
    image.start({"lab.ipynb": notebook(RIGHT)}, ["true"]).wait()
    monkeypatch.setattr(f"autograder.grading.machine.{patched}", lambda *_: value)
    run.grade_submission_folder(image.root)
    assert_not_graded(image.results(), "no fault of your work")
    assert detail in shown(image.results(), "hidden")


def test_a_program(container_for):
    solved = {f"shop/{path.name}": path.read_bytes() for path in (EXAMPLES / "solutions/cart/shop").glob("*.py")}
    assert container_for("cart", EXAMPLES).grade(solved)["score"] == 4


def test_an_nbgrader_assignment_with_one_question_held(container_for, tmp_path):
    def cells(first, second):
        return [
            nbgrader.answer(first, "a"),
            nbgrader.graded(f"assert one() == 1\n{nbgrader.hidden('assert one() > 0')}", "one", 2),
            nbgrader.answer(second, "b"),
            nbgrader.graded(nbgrader.hidden("assert pair() == (1, 2)"), "pair", 3),
        ]

    solved = [
        f"### BEGIN SOLUTION\ndef {code}\n### END SOLUTION" for code in ("one(): return 1", "pair(): return 1, 2")
    ]
    course = nbgrader.write_course(tmp_path / "course", {"source/ps1/ps1.ipynb": cells(*solved)})
    own_class = "class Pair:\n    def __eq__(self, other): return other == (1, 2)\ndef pair(): return Pair()"
    results = container_for("ps1", course).grade(
        {"ps1.ipynb": nbgrader.notebook(cells("def one(): return 1", own_class))}
    )
    assert scores(results) == {"one": (2, 2)} and results["extra_data"]["needs_instructor"]
    assert "pair: NOT GRADED" in shown(results, "after_published") and "for staff" in shown(results, "hidden")
    assert "NOT GRADED" not in shown(results, "visible"), "which would tell of the hidden run"


def test_an_otter_master_whose_token_stays_behind(container_for, tmp_path):
    cases = otter.case("square(2)", "4", points=1), otter.case("square(735)", "540225", points=2, hidden=True)
    cells = otter.question("q1", "def square(x):\n    return x * x # SOLUTION", *cases)
    course = otter.write_master(tmp_path / "course", cells, "generate:\n  token: THE-TOKEN\n  course_id: 1")
    unpacked = container_for(otter.MASTER, course)
    assert not any(b"THE-TOKEN" in path.read_bytes() for path in (unpacked.root / "source").iterdir())
    results = unpacked.grade(otter.student(course, ["def square(x):\n    return x + x"]))
    assert scores(results) == {"q1": (1, 3)} and "1 of 1 passed" in shown(results, "visible")
    assert "540225" not in json.dumps(results)


def test_a_bundle_is_refused_where_students_would_get_it_or_all_be_held(course, tmp_path):
    (tmp_path / "link").symlink_to(course / "release")
    for out in (course / "release/lab.zip", course / "assignments/lab/data.zip", tmp_path / "link/lab.zip"):
        with pytest.raises(autograder.AutograderError, match="students get"):
            autograder.bundle("lab", out, course=course)
    broken = write_course(tmp_path / "broken")
    (broken / "solutions/lab/reference.py").write_text("def double(x):\n    return 4")
    with pytest.raises(autograder.AutograderError, match="Every student would be held"):
        autograder.bundle("lab", tmp_path / "lab.zip", course=broken)
    assert not (tmp_path / "lab.zip").exists()


def test_the_container_grows_until_a_student_has_enough(course):
    assignment = load_assignment(course, "lab")

    def plan(setting, peak):
        trial = Trial(Outline("lab", "", ()), Result([]), peak)
        made = plan_memory(with_memory(assignment, setting), trial, 768, allow_unsealed=False)
        assert made.student_mb + made.grader_mb <= made.container_mb
        return made.container_mb, made.student_mb

    assert [plan(200, 150), plan(1000, 150), plan(2048, 3000)] == [(768, 200), (1536, 1000), (6144, 2048)]


def test_requirements_are_what_is_imported_at_the_versions_here_and_what_is_listed(course, tmp_path):
    files = {"helper.py": b"import psutil, json, xxhash, otter, autograder", "xxhash.py": b""}
    listed = tmp_path / "requirements.txt"
    listed.write_text("seaborn>=0.13  # plots\nnumpy<9\notter-grader==6\n-e .\n", "utf-16")
    found = requirements_for(replace(load_assignment(course, "lab"), files=files), [listed])
    assert {"seaborn>=0.13", "numpy<9", f"psutil=={psutil.__version__}"} <= set(found.course)
    assert not [line for line in found.course if line.startswith(("numpy==", "otter", "sealed", "xxhash", "torch"))]
    assert len(found.notes) == 1 and "`-e .` was left out" in found.notes[0]
