"""Files that a browser, a mail program or an LMS renamed or packed on their way."""

import io
import tarfile

import pytest
from msgspec.structs import replace

from autograder.errors import NothingToGrade, Reader, UnclearSubmission, worded_for
from autograder.intake import keep_only, read_work
from autograder.intake.files import limits
from autograder.intake.model import Fate
from tests.intake.course import Copy, zipped

STUB, SOLVED, OTHER = b"def solve():\n    pass\n", b"def solve():\n    return 1\n", b"def solve():\n    return 2\n"


def tarred(files, kind=tarfile.REGTYPE):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.type = len(data), kind
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.fixture
def with_starter(assignment):
    return replace(assignment, files=assignment.files | {"solver.py": STUB}, editable=("solver.py",))


@pytest.mark.parametrize("name", ["helper-1.py", "helper (2).py", "helper-1-1.py", "helper copy.py", "helper.py.txt"])
def test_a_renamed_helper_is_found_by_the_import(assignment, name):
    files = Copy(assignment).add("setup", "import helper\nopen('runs.csv'), open('day-1.csv')").files()
    work = read_work(assignment, files | {name: SOLVED, "runs-3.csv": b"3", "day-1.csv": b"1", "plot-1.png": b"p"})
    assert work.files == {"helper.py": SOLVED, "runs.csv": b"3", "day-1.csv": b"1", "plot-1.png": b"p"}


@pytest.mark.parametrize(
    "files",
    [
        *({name: SOLVED} for name in ("solver (1).py", "solver-1.py", "Solver.py", "ada_solver.py", "code/solver.py")),
        {"solver (1).py": SOLVED, "solver.py": STUB.replace(b"\n", b"\r\n")},
        {"solver.py": SOLVED, "ps1/solver.py": STUB, "old/solver.py": OTHER, "solver_old.py": OTHER},
        {"work.zip": zipped({"mine/solver(1).py": SOLVED})},
    ],
)
def test_the_edited_version_of_a_starter_is_graded(with_starter, files):
    for answered in (True, False):
        work = read_work(with_starter, Copy(with_starter, answered).files() | files)
        assert (work.files["solver.py"], work.is_blank) == (SOLVED, False)


def test_two_edited_versions_are_held_until_one_is_picked(with_starter):
    notebooks = Copy(with_starter).files() | Copy(with_starter).set("total", "total = 1").files("mine.ipynb")
    files = {"all.zip": zipped(notebooks | {"solver.py": OTHER, "solver (1).py": SOLVED, "notes.csv": b"n"})}
    for path in ("all.zip/mine.ipynb", "all.zip/solver (1).py"):
        with pytest.raises(UnclearSubmission, match="different versions"):
            read_work(with_starter, files)
        files = keep_only(with_starter, files, path)
    work = read_work(with_starter, files)
    assert work.files == {"solver.py": SOLVED, "notes.csv": b"n"}
    assert work.fates["all.zip/mine.ipynb"] is Fate.GRADED


def test_every_file_has_a_fate(assignment):
    long_name, notebook = "数" * 90 + ".csv", Copy(assignment).data()
    inner = {"./ps1.ipynb": notebook, "./ps1.pdf": b"pdf", "./mine.csv": b"m", "./data/x.csv": b"1,2\n"}
    files = {"w.tar.gz": tarred(inner), "z/copy of it.ipynb.txt": notebook, ".DS_Store": b"", long_name: b"long"}
    work = read_work(assignment, files)
    assert work.fates == {
        "w.tar.gz": Fate.OPENED,
        "w.tar.gz/ps1.ipynb": Fate.GRADED,
        "w.tar.gz/ps1.pdf": Fate.PRINTOUT,
        "w.tar.gz/mine.csv": Fate.BESIDE,
        "w.tar.gz/data/x.csv": Fate.DUPLICATE,
        "z/copy of it.ipynb.txt": Fate.DUPLICATE,
        ".DS_Store": Fate.CLUTTER,
        long_name: Fate.LEFT_OUT,
    }
    assert work.files == {"mine.csv": b"m"}
    assert any("too long" in repair for repair in work.repairs)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (tarred({"../a.ipynb": b"x"}), "leads out"),
        (tarred({"a.ipynb": b""}, tarfile.SYMTYPE), "is a link"),
        (tarred({"a.ipynb": bytes(range(256))})[:-30], "damaged"),
        (tarred({"zeros": bytes(200_000)}), "larger than the limit"),
    ],
    ids=["outside", "link", "cut short", "bomb"],
)
def test_a_bad_tar_holds_its_author(assignment, monkeypatch, data, cause):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(UnclearSubmission, match=cause):
        read_work(assignment, {"a.tgz": data})


@pytest.mark.parametrize("beside_blank", [False, True])
@pytest.mark.parametrize(
    ("name", "is_nothing"), [("scan.pdf", True), ("IMG_1.JPG", True), ("work.7z", False), ("answers.txt", False)]
)
def test_a_file_that_may_be_the_work_is_never_a_blank(assignment, name, is_nothing, beside_blank):
    with pytest.raises(UnclearSubmission, match=name) as raised:
        read_work(assignment, (assignment.blank if beside_blank else {}) | {name: b"something"})
    assert isinstance(raised.value, NothingToGrade) == is_nothing
    assert "hand in the .ipynb file" in worded_for(Reader.STUDENT, raised.value)


def test_an_untouched_repository_is_blank(assignment):
    extras = {"README.md": b"Hello", ".gitignore": b"*.pyc", ".github/workflows/test.yml": b"on: push"}
    assert read_work(assignment, assignment.blank | assignment.files | extras).is_blank


@pytest.mark.parametrize("pack", [dict, lambda f: {"a.zip": zipped(f)}, lambda f: {"a.tgz": tarred(f)}])
def test_work_that_is_only_in_a_checkpoint_is_held_until_it_is_picked(with_starter, pack):
    blank, done = Copy(with_starter, answered=False).data(), Copy(with_starter).data()
    release = {"ps1/ps1.ipynb": blank, "ps1/solver.py": STUB, "ps1/.ipynb_checkpoints/ps1-checkpoint.ipynb": blank}
    assert read_work(with_starter, pack(release | {"ps1/.ipynb_checkpoints/Untitled-checkpoint.ipynb": b""})).is_blank
    for name, data in (
        ("ps1-checkpoint.ipynb", done),
        ("mine-checkpoint.ipynb", done),
        ("solver-checkpoint.py", SOLVED),
    ):
        files = pack(release | {f"ps1/.ipynb_checkpoints/{name}": data})
        with pytest.raises(UnclearSubmission, match=f"only answers are in .*{name}") as raised:
            read_work(with_starter, files)
        assert not isinstance(raised.value, NothingToGrade)
        path = raised.value.message.removeprefix("The only answers are in ").partition(",")[0]
        assert not read_work(with_starter, keep_only(with_starter, files, path)).is_blank
