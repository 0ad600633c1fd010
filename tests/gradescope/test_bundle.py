"""Bundles, unpacked and run in folders that are laid out as Gradescope's documentation describes.

Nothing is downloaded: pip finds this environment's packages on PYTHONPATH, and installs only the bundle's wheel.
Both scripts run once in full. The other tests call what `run_autograder` does, or put a stand-in in its grader's place.
The second way to confine is left to tests/sealed, since its mirror takes longer to make than all of this.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import autograder
from autograder.cli import main
from autograder.course import kind_of, load_assignment, register
from autograder.course.kind import PackageList
from autograder.gradescope import bundle as bundling
from autograder.gradescope import run
from autograder.gradescope.packages import requirements_for
from autograder.gradescope.trial import MemoryPlan, Trial, plan_memory, with_memory
from autograder.results import Outline, Result
from tests.grading.courses import write
from tests.nbgrader import build as nbgrader
from tests.otter import build as otter
from tests.web.school import HIDDEN_CHECK, RIGHT, SECRETS, notebook, write_course

EXAMPLES = Path(__file__).parents[2] / "examples"
METADATA = {"id": 1, "users": [{"id": 1, "name": "Ada Quill", "email": "ada@example.edu"}], "previous_submissions": []}
MARKUP = "<script>alert(1)</script> **bold**"


class Container:
    """The folder that Gradescope calls /autograder."""

    def __init__(self, root, bundle):
        self.root, self.environment = root, os.environ | {"AUTOGRADER_ROOT": str(root)}
        with zipfile.ZipFile(bundle) as archive:
            for member in archive.infolist():
                os.chmod(archive.extract(member, root / "source"), member.external_attr >> 16)
        shutil.copy(root / "source/run_autograder", root)

    def hand_in(self, files):
        for folder in ("submission", "results"):
            shutil.rmtree(self.root / folder, ignore_errors=True)
            (self.root / folder).mkdir()
        write(self.root / "submission", files)
        (self.root / "submission_metadata.json").write_text(json.dumps(METADATA))

    def run_script(self, name, **variables):
        """Returns what staff would read as its output."""
        command, environment = [self.root / name], self.environment | variables
        done = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def grade(self, files):
        self.hand_in(files)
        run.grade_submission_folder(self.root)
        return self.results()

    def results(self):
        """They are always valid, and always plain text."""
        results = json.loads((self.root / "results/results.json").read_text("utf-8"))
        is_held = results["extra_data"]["needs_instructor"]
        assert results["score"] == sum(test.get("score", 0) for test in results["tests"]) - 10_000 * is_held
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
    assert results["score"] < 0
    assert "hidden" in {test["visibility"] for test in results["tests"]}, "so that the student sees no total"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = write_course(tmp_path_factory.mktemp("gradescope") / "course")
    (course / "assignments/lab/assignment.toml").write_text("time_limit = 600\nmemory_mb = 200")
    return course


@pytest.fixture(scope="module")
def zipped(course):
    with chdir(course):
        made = CliRunner().invoke(
            main, ["bundle", "lab", "--out", "../lab.zip", "--memory-mb", "4096", "--minutes", "40"]
        )
    assert "Autograder points  4\n  Manual grading     essay (3)" in made.output
    return course.parent / "lab.zip"


@pytest.fixture
def image(zipped, tmp_path, monkeypatch):
    monkeypatch.setattr(run.machine, "container_memory", lambda *_: None)
    return Container(tmp_path / "the root", zipped)


@pytest.fixture
def container_for(tmp_path, monkeypatch):
    """Another assignment's container, in which a student has 200 MB. Its reference is not tried first."""
    monkeypatch.setattr(bundling, "try_reference", lambda *_, **__: Trial(Outline("", "", ()), Result([]), 0))
    monkeypatch.setattr(bundling, "plan_memory", lambda *_, **__: MemoryPlan(768, 200, 0))

    def unpack(name, course):
        return Container(tmp_path / "root", autograder.bundle(name, tmp_path / "bundle.zip", course=course).path)

    return unpack


def executable(path, text):
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)


def test_both_scripts(image, tmp_path):
    """The student's code tries the container's files, and raises markup."""
    python = tmp_path / "bin/python{}.{}".format(*sys.version_info)
    executable(python, f'[ "$2" = venv ] && set -- "$@" --without-pip\nexec "{sys.executable}" "$@"')
    image.environment |= {"PYTHONPATH": sysconfig.get_path("purelib"), "AUTOGRADER_MIRRORS": os.devnull}
    built = image.run_script("source/setup.sh", PATH=f"{python.parent}:{os.environ['PATH']}", PIP_NO_INDEX="1")
    assert "The trial earned 4 points" in built
    assert list((image.root / "venv").glob("lib/*/site-packages/autograder/gradescope/scripts/setup.sh"))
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
    raise ValueError(f"reached {{reached}} with {{x}}" + {MARKUP!r} + chr(0) + chr(0xD800))
"""
    image.hand_in({"Copy of lab (2).ipynb": notebook(code)})
    output, results = image.run_script("run_autograder"), image.results()
    at_once = shown(results, "visible")
    assert scores(results) == {"double": (0, 4)} and not results["extra_data"]["needs_instructor"]
    assert f"reached [] with 2{MARKUP}" in at_once and "\0" not in at_once and "No answer was found" in at_once
    assert HIDDEN_CHECK not in at_once and f"failed: {HIDDEN_CHECK}" in shown(results, "after_published")
    assert not any(secret in json.dumps(results) for secret in SECRETS)
    assert f"reached [] with {SECRETS[0]}" in output, "staff can read why"


def test_what_cannot_be_graded_says_so_and_is_no_earned_zero(image):
    assert_not_graded(image.grade({}), "No file was submitted")
    assert_not_graded(image.grade({"<b>report.pdf": b"%PDF-1.7"}), "<b>report.pdf")


@pytest.mark.parametrize(("ending", "status"), [("kill -KILL $$", 137), ("kill -ALRM $PPID; exec sleep 600", 124)])
def test_a_grader_that_is_stopped_leaves_results_that_say_so(image, ending, status):
    """An alarm tells `timeout` that time is up. It sleeps only once it is ready for that."""
    ready = "until grep -q '^State:.S' /proc/$PPID/status; do :; done"
    executable(image.root / "venv/bin/python", f"{ready}\n{ending}")
    assert f"status {status}." in image.run_script("run_autograder")
    assert_not_graded(image.results(), "it crashed")


def test_a_grader_that_is_told_to_stop_says_that_time_ran_out(image, monkeypatch):
    monkeypatch.setattr(run, "_run_hidden_tests", run._time_is_up)
    assert_not_graded(image.grade({"lab.ipynb": notebook(RIGHT)}), "Grading ran out of time")


@pytest.mark.parametrize(
    ("patched", "value", "detail"),
    [("container_memory", 384 * 2**20, "needs 4096 MB"), ("why_no_sandbox", "No luck.", "no sandbox here")],
)
def test_an_unfit_container_grades_nobody(image, monkeypatch, patched, value, detail):
    monkeypatch.setattr(f"autograder.grading.machine.{patched}", lambda *_: value)
    assert_not_graded(image.grade({"lab.ipynb": notebook(RIGHT)}), "no fault of your work")
    assert detail in shown(image.results(), "hidden")


def test_a_program(container_for):
    solved = {f"shop/{path.name}": path.read_bytes() for path in (EXAMPLES / "solutions/cart/shop").glob("*.py")}
    assert container_for("cart", EXAMPLES).grade(solved)["score"] == 4


def test_an_nbgrader_assignment_with_questions_held_for_memory_and_for_a_package(container_for, tmp_path):
    def cells(first, second, third):
        return [
            nbgrader.answer(first, "a"),
            nbgrader.graded(f"assert one() == 1\n{nbgrader.hidden('assert one() > 0')}", "one", 2),
            nbgrader.answer(second, "b"),
            nbgrader.graded(nbgrader.hidden("assert pair() == (1, 2)"), "pair", 3),
            nbgrader.answer(third, "c"),
            nbgrader.graded(nbgrader.hidden("assert two() == 2"), "two", 1),
        ]

    solved = [
        f"### BEGIN SOLUTION\ndef {code}\n### END SOLUTION"
        for code in ("one(): return 1", "pair(): return 1, 2", "two(): return 2")
    ]
    course = nbgrader.write_course(tmp_path / "course", {"source/ps1/ps1.ipynb": cells(*solved)})
    large, importing = "def pair(): return len(bytearray(400 << 20)) and (1, 2)", "def two(): import seaborn_extras"
    results = container_for("ps1", course).grade(
        {"ps1.ipynb": nbgrader.notebook(cells("def one(): return 1", large, importing))}
    )
    assert scores(results) == {"one": (2, 2)} and results["extra_data"]["needs_instructor"]
    assert "pair: NOT GRADED" in shown(results, "after_published") and results["score"] == -9998
    assert "200 MB, in place of 2048 MB" in shown(results, "hidden")
    assert "Why: the code needs a package" in shown(results, "after_published")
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


def test_requirements_are_what_is_imported_at_the_versions_here_and_what_is_listed(course):
    files = {"helper.py": b"import psutil, json, xxhash, otter, autograder", "xxhash.py": b""}
    listed = PackageList.from_text("list", "seaborn>=0.13  # plots\nnumpy<9\notter-grader==6\n-e .\n".encode("utf-16"))
    found = requirements_for(replace(load_assignment(course, "lab"), files=files), [listed])
    assert {"seaborn>=0.13", "numpy<9", f"psutil=={psutil.__version__}"} <= set(found.course)
    assert not [line for line in found.course if line.startswith(("numpy==", "otter", "sealed", "xxhash", "torch"))]
    assert len(found.notes) == 1 and "`-e .` was left out" in found.notes[0]


ENVIRONMENT = "dependencies: [python=3.12, pip, 'conda-forge::xxhash=3', r-base, pip: [datascience, otter-grader==6]]"


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ("requirements: [folium==0.20]", {"environment.yml": ENVIRONMENT}),
        ("requirements: sub/list.txt\nenvironment: env.yml", {"sub/list.txt": "folium==0.20", "env.yml": ENVIRONMENT}),
        (None, {"requirements.txt": "folium==0.20", "environment.yml": ENVIRONMENT}),
    ],
    ids=["in a master", "named by a master", "in a zip"],
)
def test_otters_own_requirements_are_installed(tmp_path, config, files):
    if config:
        name, files = otter.MASTER, {f"{otter.NAME}/{each}": text for each, text in files.items()}
        otter.write_master(tmp_path, otter.question("q1", "x = 1 # SOLUTION", otter.case("x", "1")), config, files)
    else:
        otter.write_zip(tmp_path / (name := "hw.zip"), {"q1": otter.doctests("q1", {"code": ">>> x\n1"})})
        with zipfile.ZipFile(tmp_path / name, "a") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
    assignment = load_assignment(tmp_path, name := register(tmp_path, name))
    found = requirements_for(assignment, kind_of(tmp_path, name).package_lists(assignment))
    assert {"folium==0.20", "datascience", f"xxhash=={version('xxhash')}"} <= set(found.course)
    assert not [line for line in found.course if line.startswith(("otter", "python", "pip", "r-base"))]
    assert len(found.notes) == 1 and "`r-base` was left out" in found.notes[0]
