import re

import pytest
from msgspec.structs import replace

from autograder.course.model import Role
from autograder.errors import UnclearSubmission
from autograder.intake import read_work
from autograder.pysource import lexical
from tests.intake.cases import FILES, UNCLEAR, WRONG_SCALE
from tests.intake.course import NORM, SCALE, SETUP, WHY, Copy, cell, dumps, nbgrader_assignment, question, zipped
from tests.intake.running import assert_well_formed, failures, written


@pytest.mark.parametrize("case", FILES)
def test_honest_work_passes_every_test(assignment, case):
    work = read_work(assignment, FILES[case](Copy(assignment)))
    assert failures(assignment, work) == []
    assert WHY in written(work)
    assert_well_formed(assignment, work)
    first, *code = [cell for cell in work.notebooks[0].cells if cell.kind == "code"]
    assert (first.source, first.edited) == (SETUP, False)
    assert not any("assert" in cell.source for cell in code if cell.role is not Role.TEST)


@pytest.mark.parametrize("case", UNCLEAR)
def test_unclear_work_names_its_cause(assignment, case):
    make, cause = UNCLEAR[case]
    with pytest.raises(UnclearSubmission, match=re.escape(cause)):
        read_work(assignment, make(Copy(assignment)))


def cells_of(assignment, copy):
    return read_work(assignment, copy.files()).notebooks[0].cells


def test_the_release_is_unedited_and_needs_no_repair(assignment):
    work = read_work(assignment, assignment.blank)
    assert [(c.template_id, c.edited) for c in work.notebooks[0].cells] == [
        (c.id, False) for c in assignment.templates[0].cells
    ]
    assert work.repairs == []


def test_the_reference_passes_and_gives_no_hidden_test_to_the_candidate(assignment):
    work = read_work(assignment, assignment.reference)
    assert failures(assignment, work) == []
    assert not any("== 42" in cell.source for cell in work.notebooks[0].cells)


@pytest.mark.parametrize(
    ("case", "repair"),
    [
        ("answer pasted twice", "cell 'scale' was split or copied"),
        ("given cells deleted", "cell 'setup' was missing"),
        ("locked data changed", "cell 'setup' was edited and was restored"),
        ("answer typed into a locked cell", "keeping the student's own lines"),
        ("answer moved to the end", "cell 'scale' was out of place"),
        ("code made Markdown", "cell 'norm' was a markdown cell and was run as code"),
        ("answers in added cells", "cell 'norm' was answered in an added cell"),
        ("metadata stripped", "4 of the answer cells had no metadata"),
        ("written answer far away", "cell 'why' is blank"),
        ("numbered copy", "ps1 (1).ipynb was read as ps1.ipynb"),
        ("earlier save beside it", "ps1.ipynb was passed over for ps1-Copy1.ipynb"),
        ("scratch notebook beside it", "Untitled.ipynb is not a notebook of this assignment"),
    ],
)
def test_repairs_are_recorded(assignment, case, repair):
    assert repair in "\n".join(read_work(assignment, FILES[case](Copy(assignment))).repairs)


def test_own_cells_keep_their_order_and_need_no_repair(assignment):
    copy = Copy(assignment).add(None, "first = 1").add("scale", "second = 2").add("why", "third = 3")
    work = read_work(assignment, copy.files())
    assert [c.source for c in work.notebooks[0].cells if c.role is Role.ADDED] == [
        "first = 1",
        "second = 2",
        "third = 3",
    ]
    assert work.repairs == []


def test_an_unlocked_given_cell_keeps_the_students_edit(assignment):
    [bridge] = [
        c for c in cells_of(assignment, Copy(assignment).set("bridge", "LARGE = [12]")) if "LARGE =" in c.source
    ]
    assert (bridge.source, bridge.role, bridge.edited) == ("LARGE = [12]", Role.GIVEN, True)


def test_a_failing_edit_below_the_test_does_not_replace_the_answer(tmp_path):
    assignment = reusing(tmp_path)
    work = read_work(assignment, solved(assignment).add("test_a", "x = 0").files())
    assert failures(assignment, work) == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda c: c,
        lambda c: c.strip(),
        lambda c: c.set("why", " \n"),
        lambda c: c.delete("why"),
        lambda c: c.paste("why").kind("why", "code"),
        lambda c: c.add("intro", "## My work", "markdown").add("scale", "scale(2)"),
    ],
)
def test_a_blank_written_answer_stays_blank(assignment, edit):
    cells = cells_of(assignment, edit(Copy(assignment).reset("why")))
    assert [cell.edited for cell in cells if cell.question == "why"] == [False]


def test_an_attached_picture_is_an_answer(assignment):
    copy = Copy(assignment).reset("why")
    copy.cells[-1]["attachments"] = {"proof.png": {"image/png": "AAAA"}}
    [answer] = [cell for cell in cells_of(assignment, copy) if cell.question == "why"]
    assert (answer.edited, list(answer.attachments)) == (True, ["proof.png"])


def test_other_files_lie_beside_the_notebook(assignment):
    assignment = replace(assignment, files=assignment.files | {"lib/tools.py": b"", "demo.py": SCALE.encode()})
    assignment = replace(assignment, editable=("lib/tools.py",), visible_tests={"test_v.py": WRONG_SCALE.encode()})
    folder = {"mine.csv": b"m", "data/x.csv": b"changed", "tools.py": b"t = 1", "data": b"", "timestamp.txt": b"1999"}
    folder |= {"demo.py": SCALE.encode(), "ps1.html": b"<html>"} | assignment.visible_tests | Copy(assignment).files()
    work = read_work(assignment, {"a.zip": zipped({f"ps1/{name}": data for name, data in folder.items()})})
    assert work.files == {"mine.csv": b"m", "lib/tools.py": b"t = 1"}
    assert "data/x.csv differs from the assignment's, which was used instead" in work.repairs


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("'/content/drive/MyDrive/ps1/x.csv'", "'data/x.csv'"),
        (r'r"C:\Users\ada\Downloads\x.csv"', 'r"data/x.csv"'),
        ("'/home/ada/other.csv'", "'/home/ada/other.csv'"),
        ("folder + '/x.csv'", "folder + '/x.csv'"),
    ],
)
def test_paths_on_the_students_machine_lead_to_the_assignments_files(assignment, typed, read):
    assert cells_of(assignment, Copy(assignment).add("why", f"open({typed})"))[-1].source == f"open({read})"


def test_a_real_jupyter_export_reads_like_its_notebook(assignment):
    nbconvert, nbformat = pytest.importorskip("nbconvert"), pytest.importorskip("nbformat")
    copy = (
        Copy(assignment).set("norm", f"%%time\n{NORM}\nprint('a\\n', \"b\")").append("scale", "\n%who\n!ls\n\n# done")
    )
    script, _ = nbconvert.PythonExporter().from_notebook_node(nbformat.reads(copy.data().decode(), 4))

    def answers(files):
        cells = read_work(assignment, files).notebooks[0].cells
        return [(c.question, lexical.normalized(c.source)) for c in cells if c.edited]

    assert answers({"ps1.py": script.encode()}) == answers(copy.files())


def reusing(folder):
    """Each answer is left in the same variable."""
    cells = [each for n, name in enumerate("abc", 1) for each in question(name, f"x = {n}", f"assert x == {n}")]
    return nbgrader_assignment(folder, {"ps1.ipynb": cells})


def solved(assignment):
    return Copy(assignment, answered=False).set("a", "x = 1").set("b", "x = 2").set("c", "x = 3")


@pytest.mark.parametrize(
    "edit",
    [
        lambda c: c.strip(),
        lambda c: c.delete("test_a", "test_b", "test_c"),
        lambda c: c.delete("test_a", "test_b", "test_c").strip(),
        lambda c: c.move("a", after="test_c"),
        lambda c: c.move("c", after=None),
        lambda c: c.move("b", after=None).move("test_b", after="b"),
        lambda c: c.paste("a", after="test_c"),
        lambda c: c.paste("c", "x = 'scratch'", after="ask_a"),
        lambda c: c.reset("b").add("test_b", "x = 2"),
        lambda c: c.merge("a", "test_a").merge("b", "test_b"),
    ],
)
def test_each_test_sees_its_own_answer_where_a_variable_is_reused(tmp_path, edit):
    assignment = reusing(tmp_path)
    assert failures(assignment, read_work(assignment, edit(solved(assignment)).files())) == []


def test_tests_and_given_cells_come_from_todays_master(tmp_path):
    checksum = pytest.importorskip("nbgrader.utils").compute_checksum
    from nbformat import from_dict

    def master(size, *more):
        given = cell(f"size = {size}\nlimit_{size} = 0", id="size", locked=True)
        return {"ps1.ipynb": [given, *question("a", "x = size", f"want_{size} = {size}\nassert x == {size}"), *more]}

    copy = Copy(nbgrader_assignment(tmp_path, master(1)), answered=False)
    for each in copy.cells:
        if "nbgrader" in each["metadata"]:
            each["metadata"]["nbgrader"]["checksum"] = checksum(from_dict(each))
    assignment = nbgrader_assignment(tmp_path, master(2, cell("assert x > 1", id="new", grade=True, points=1)))
    work = read_work(assignment, copy.set("a", "x = size").files())
    assert [c.template_id for c in work.notebooks[0].cells if c.kind == "code"] == ["size", "a", "test_a", "new"]
    assert failures(assignment, work) == []


@pytest.fixture
def two_notebooks(tmp_path):
    header = cell("Restart the kernel and run all cells before you hand in.", "markdown", "header")
    first = [header, *question("q", "def one():\n    return 1", "assert one() == 1")]
    second = [header, *question("r", "def two():\n    return 2", "assert two() == 2")]
    return nbgrader_assignment(tmp_path, {"p1.ipynb": first, "p2.ipynb": second})


@pytest.mark.parametrize("names", [("p1.ipynb", "p2.ipynb"), ("p2.ipynb", "p1.ipynb"), ("b.ipynb", "a/p2 (1).ipynb")])
def test_several_notebooks_are_matched_by_content(two_notebooks, names):
    files = dict(zip(names, two_notebooks.reference.values(), strict=True))
    assert failures(two_notebooks, read_work(two_notebooks, files)) == []


def test_one_script_can_answer_several_notebooks(two_notebooks):
    script = b"def one():\n    return 1\ndef two():\n    return 2\n"
    assert failures(two_notebooks, read_work(two_notebooks, {"all.py": script})) == []


def test_a_missing_notebook_is_unanswered_unless_a_file_was_meant_for_it(two_notebooks):
    first = {"p1.ipynb": two_notebooks.reference["p1.ipynb"]}
    work = read_work(two_notebooks, first)
    assert failures(two_notebooks, work) == ["test_r"]
    assert work.repairs == ["p2.ipynb was not handed in and counts as unanswered"]
    for other in ({"p2.pdf": b"%PDF"}, {"p2.ipynb": b"{"}, {"p2.ipynb": dumps([cell("y = 1")])}):
        with pytest.raises(UnclearSubmission, match="p2"):
            read_work(two_notebooks, first | other)


def test_manual_questions_get_the_cells_that_answer_them(tmp_path):
    master = [
        cell("Plot the data, and label both axes.", "markdown", "task", task=True, locked=True, points=1),
        cell("Write a loop that prints each value.", "markdown", "ask_loop"),
        cell("for v in []: print(v)", id="loop", solution=True, grade=True, points=1),
        *(
            each
            for name in ("first", "second")
            for each in (
                cell(f"Give your {name} reason, in a sentence.", "markdown", f"ask_{name}"),
                cell("Model.", "markdown", name, solution=True, grade=True, points=1),
            )
        ),
    ]
    assignment = nbgrader_assignment(tmp_path, {"ps1.ipynb": master})
    copy = Copy(assignment, answered=False).add("task", "plot()").add("loop", "print(1)").set("first", "One.")
    copy.paste("first", "My second reason is this.", after="ask_second")
    for files in (copy.files(), copy.strip().files()):
        work = read_work(assignment, files)
        assert (written(work, "task"), written(work, "loop")) == ("plot()", "print(1)")
        assert written(work, "first").startswith("One.")
        assert written(work, "second") == "My second reason is this."


def test_a_template_of_one_written_answer_is_recognised(tmp_path):
    essay = cell("Model.", "markdown", "why", solution=True, grade=True, points=1)
    assignment = nbgrader_assignment(tmp_path, {"ps1.ipynb": [essay]})
    assert written(read_work(assignment, Copy(assignment, answered=False).set("why", WHY).files())) == WHY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_script_keeps_its_accents(assignment, encoding):
    work = read_work(assignment, {"ps1.py": f"{SCALE}\nname = 'Zoë’s café'".encode(encoding)})
    assert any("name = 'Zoë’s café'" in cell.source for cell in work.notebooks[0].cells)
