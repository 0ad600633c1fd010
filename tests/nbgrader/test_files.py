import io
import zipfile

import pytest

from autograder.errors import AutograderError
from autograder.files import LEDGER, OutputFolder, write_file, write_files, zip_bytes
from tests.nbgrader.build import snapshot


def test_our_own_file_is_replaced(tmp_path):
    write_file(tmp_path / "new/grades.csv", b"one")
    assert write_file(tmp_path / "new/grades.csv", b"two").read_bytes() == b"two"


def test_nothing_is_written_where_one_file_is_somebody_elses(tmp_path):
    (tmp_path / "b").write_bytes(b"theirs")
    with pytest.raises(AutograderError, match="b already exists and is not autograder's"):
        write_files(tmp_path, {"a": b"1", "b": b"2"})
    assert snapshot(tmp_path) == {"b": b"theirs"}


def test_an_edited_file_is_neither_overwritten_nor_pruned(tmp_path):
    write_files(tmp_path, {"marks.csv": b"blank", "old/page.html": b"x"})
    (tmp_path / "marks.csv").write_bytes(b"filled in")
    with pytest.raises(AutograderError, match="was changed after"):
        write_file(tmp_path / "marks.csv", b"blank")
    write_files(tmp_path, {}, prune="")
    assert {path.name for path in tmp_path.iterdir()} == {"marks.csv", LEDGER}


def test_pruning_keeps_to_its_subfolder(tmp_path):
    write_files(tmp_path, {"ps1/a": b"1", "ps10/a": b"1"})
    write_files(tmp_path, {"ps1/b": b"2"}, prune="ps1")
    assert set(snapshot(tmp_path)) == {"ps1/b", "ps10/a", LEDGER}


def test_a_link_is_not_written_through_or_replaced(tmp_path):
    write_file(tmp_path / "a", b"1")
    (tmp_path / "link").symlink_to("a")
    with pytest.raises(AutograderError, match="link already exists"):
        write_file(tmp_path / "link", b"2")


@pytest.mark.parametrize("name", ["../x", "a/../../x", LEDGER])
def test_names_stay_inside_the_folder(tmp_path, name):
    with pytest.raises(AutograderError, match="cannot be used"):
        write_files(tmp_path / "out", {name: b"1"})


def test_a_run_that_never_finished_still_knows_its_files(tmp_path):
    OutputFolder(tmp_path).write("a", b"1")
    with (tmp_path / LEDGER).open("ab") as ledger:
        ledger.write(b'["b", "cut sh')
    assert write_file(tmp_path / "a", b"2").read_bytes() == b"2"


def test_the_ledger_does_not_depend_on_the_folders_history(tmp_path):
    write_files(tmp_path / "old", {"b": b"0", "c": b"0"})
    for folder in ("old", "new"):
        write_files(tmp_path / folder, {"a": b"1", "b": b"2"}, prune="")
    assert snapshot(tmp_path / "old") == snapshot(tmp_path / "new")


def test_a_zip_depends_only_on_its_files():
    archive = zip_bytes({"b": b"2", "é/a": b"1"})
    assert archive == zip_bytes({"é/a": b"1", "b": b"2"})
    assert zipfile.ZipFile(io.BytesIO(archive)).read("é/a") == b"1"
    assert zipfile.ZipFile(io.BytesIO(archive)).getinfo("b").date_time[0] == 1980
