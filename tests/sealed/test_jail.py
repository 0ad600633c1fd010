"""The root folder and the users of the second way to confine. Each mirror here is of a few files of the test's own."""

import os
import stat
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from autograder.sandbox import jail
from autograder.sandbox.mirror import FileMirror
from tests.grading.courses import write

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTOGRADER_MIRRORS", str(tmp_path / "mirrors"))
    write(tmp_path, {"lib/open": "1", "lib/private": "2", "lib/writable": "3", "lib/old/a": "4", "etc/secret": "5"})
    for name, mode in (("open", 0o644), ("private", 0o600), ("writable", 0o666), ("old", 0o700), ("old/a", 0o644)):
        (tmp_path / "lib" / name).chmod(mode)
    return tmp_path / "lib"


def mirrored(library):
    with closing(FileMirror([str(library)])) as mirror:
        return Path(mirror.root + str(library))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.rglob("*")}


def test_others_may_read_a_mirror_but_not_write_it_and_the_originals_keep_their_modes(library):
    before, twin = modes(library), mirrored(library)
    assert modes(twin) == {"open": 0o644, "private": 0o444, "writable": 0o444, "old": 0o755, "a": 0o644}
    assert (
        modes(library) == before and contents(twin) == contents(library) and (twin / "open").samefile(library / "open")
    )


def test_a_mirror_follows_installs_and_removals(library):
    for path in (library, *library.rglob("*")):
        os.utime(path, (1, 1))
    mirrored(library)
    (library / "private").write_text("edited in place")
    assert contents(mirrored(library)) == contents(library)
    for name in ("old/a", "open"):
        (library / name).unlink()
    (library / "old").rmdir()
    write(library, {"open": "replaced", "old": "now a file", "new/b": "installed"})
    assert contents(mirrored(library)) == contents(library)


def test_a_link_that_leads_out_and_back_works_and_brings_no_file_along(library):
    (library.parent / "etc" / "choice").symlink_to("../lib/open")
    for name in ("choice", "secret"):
        (library / name).symlink_to(f"../etc/{name}")
    twin = mirrored(library)
    assert (twin / "choice").read_text() == "1" and not (twin / "secret").exists()


def test_a_mirror_is_removed_once_it_is_long_unused(library):
    with closing(FileMirror([str(library / "old")])) as held:
        os.utime(Path(held.root).parent, (1, 1))
        mirrored(library)
        assert os.path.exists(held.root)
    mirrored(library)
    assert not os.path.exists(held.root) and (library / "old" / "a").exists()


def test_the_next_run_clears_the_tests_that_a_killed_one_left_inside(library, tmp_path):
    def start(name):
        write(scratch := tmp_path / f"autograder-scratch-{name}", {"stage/test.py": "hidden"})
        started = jail.Jail(scratch, [str(library)], scratch / "stage")
        return started, Path(started.identities(scratch / "worker-0")[0].root + str(scratch))

    running, twin = start("running")
    with closing(running):
        write(left := twin.with_name("autograder-scratch-killed"), {"stage/test.py": "hidden"})
        start("next")[0].close()
        assert list(twin.parent.glob("autograder-*")) == [twin] and not left.exists()


def test_no_user_is_chosen_that_a_grader_a_process_or_an_account_has(monkeypatch):
    with ExitStack() as claim:
        with ExitStack() as given_back:
            held, running, free = jail._claim_id(claim), jail._claim_id(given_back), jail._claim_id(given_back)
        process = claim.enter_context(subprocess.Popen(["sleep", "600"], user=running))
        claim.callback(process.kill)
        draws = iter([held, running, 0, free])
        monkeypatch.setattr(jail.random.SystemRandom, "choice", lambda self, ids: next(draws))
        assert jail._claim_id(claim) == free
