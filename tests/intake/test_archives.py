import io
import random
import stat
import struct
import warnings
import zipfile
from contextlib import suppress

import pytest

from autograder.errors import UnclearSubmission
from autograder.intake.files import limits
from autograder.intake.files.archives import MAX_ENTRIES_IN_MEMORY, Archive, expand
from tests.intake.course import zipped


def one_member(name="a.py", data=b"x", twice=None, **fields):
    buffer, member = io.BytesIO(), zipfile.ZipInfo(name)
    with zipfile.ZipFile(buffer, "w") as archive, warnings.catch_warnings(action="ignore"):
        archive.writestr(member, data)
        if twice:
            archive.writestr(name, twice)
        for field, value in fields.items():  # these reach only the listing, which is written on closing
            setattr(member, field, value)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "../a.py"}, "leads out"),
        ({"name": "a\\..\\..\\a.py"}, "leads out"),
        ({"name": "/tmp/a.py"}, "leads out"),
        ({"name": "C:\\a.py"}, "leads out"),
        ({"name": "a/" * 21 + "a.py"}, "20 folders"),
        ({"external_attr": (stat.S_IFLNK | 0o777) << 16}, "is a link"),
        ({"flag_bits": 1}, "needs a password"),
        ({"compress_type": zipfile.ZIP_BZIP2}, "unusual method"),
        ({"file_size": 10**12}, "100 MB for one file"),
        ({"twice": b"y"}, "two different files"),
        ({"CRC": 1}, "damaged"),
    ],
)
def test_refused_members(fields, cause):
    with pytest.raises(UnclearSubmission, match=cause):
        expand({"a.zip": one_member(**fields)})


def test_a_member_that_understates_its_size_is_refused():
    data = zipped({"a.txt": bytes(1_000_000)}).replace(struct.pack("<I", 1_000_000), struct.pack("<I", 10))
    with pytest.raises(UnclearSubmission, match="damaged"):
        expand({"a.zip": data})


def test_nested_zips_share_one_budget(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TOTAL_BYTES", 25_000)
    inner = zipped({"zeros": bytes(10_000)})
    assert len(expand({"a.zip": zipped({"1.zip": inner, "2.zip": inner})})) == 5
    with pytest.raises(UnclearSubmission, match="in all"):
        expand({"a.zip": zipped({"1.zip": inner, "2.zip": inner, "3.zip": inner})})


@pytest.mark.parametrize("count", [limits.MAX_FILES + 1, MAX_ENTRIES_IN_MEMORY + 1])
def test_too_many_members(count):
    with pytest.raises(UnclearSubmission, match="5000 files"):
        expand({"a.zip": zipped({str(n): b"" for n in range(count)})})


def test_one_students_bad_member_does_not_spoil_a_download(tmp_path):
    path = tmp_path / "class.zip"
    path.write_bytes(zipped({"./al\\a.py": b"a", "bo/../b.py": b"b", "__MACOSX/al/._a.py": b"", "al/": b""}))
    with Archive(path, path.name) as archive:
        assert archive.names == ["al/a.py", "bo/../b.py"]
        with pytest.raises(UnclearSubmission, match="leads out"):
            archive.read({"bo/../b.py": "b.py"})
        assert archive.read({"al/a.py": "a.py"}) == {"a.py": b"a"}


@pytest.mark.parametrize("stored", ["Zoë".encode(), "Zoe\u0308".encode(), "Zoë".encode("cp437")])
def test_names_without_the_utf8_flag(stored):
    placeholder = "Q" * len(stored)
    with Archive(zipped({placeholder: b""}).replace(placeholder.encode(), stored), "a.zip") as archive:
        assert archive.read() == {"Zoë": b""}


def test_random_damage_never_changes_what_is_read():
    content = bytes(range(200))
    whole = zipped({"a.py": content})
    for seed in range(2000):
        rng, data = random.Random(seed), bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([0, 255, rng.randrange(256)])
        with suppress(UnclearSubmission), Archive(bytes(data), "a.zip") as archive:
            assert set(archive.read().values()) <= {content}
