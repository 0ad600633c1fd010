"""A root folder that holds only what confined code may read, each file at its usual path.

A container may change its root but not mount anything, so the files are hard links, or copies where a link will not do.
That takes seconds to make. So a mirror is kept between runs, and each run updates only the folders that have changed.
Nothing here may change the mode or owner of a file that it did not create, since a link shares those with its original.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from autograder.sandbox.readable import outermost
from autograder.sandbox.scratch import lock_folder

FOLDER_VARIABLE, _DEFAULT_FOLDER = "AUTOGRADER_MIRRORS", "/var/cache/autograder"
_KEPT_SECONDS = 7 * 24 * 3600  # since a mirror's last use
_PASSABLE, _LISTABLE = 0o711, 0o755
_MAX_LINKS = 40  # in one path, as in the kernel
_DEVICES = {"null": 3, "random": 8, "urandom": 9}  # their minor numbers
_KERNELS_FOLDERS = ("/dev/", "/proc/", "/sys/")
# Libraries size their work by these. They are copied at each run, since an image moves between machines.
_SNAPSHOTS = (
    "/proc/cpuinfo",
    "/proc/meminfo",
    *(f"/sys/devices/system/cpu/{name}" for name in ("online", "possible", "present", "kernel_max")),
)
# Writing here is then refused, as under Landlock, and does not look like a mistake in the path.
_EMPTY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/home", "/mnt")


class _Record(msgspec.Struct, array_like=True):
    """What a folder held when it was last mirrored."""

    times: dict[str, int]  # of the folder itself, and of each file that is a copy and so does not follow its original
    folders: list[str]
    outward_links: list[str]  # symbolic links that lead out of the mirrored folders, as through /etc/alternatives


class FileMirror:
    """The mirror of these paths, up to date. No other run removes it until it is closed."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._tops = [top for top in outermost(paths) if not top.startswith(_KERNELS_FOLDERS)]
        self._mirrors = Path(os.environ.get(FOLDER_VARIABLE) or _DEFAULT_FOLDER).resolve()
        home = self._mirrors / f"mirror-{hashlib.sha256(os.fsencode(str(self._tops))).hexdigest()[:16]}"
        self.root, self._draft = str(home / "root"), home / "draft"
        self._mirrors.mkdir(parents=True, exist_ok=True)
        with ExitStack() as claim, ExitStack() as updating:
            lock_folder(self._mirrors, updating, wait=True)
            home.mkdir(mode=0o700, exist_ok=True)
            lock_folder(home, claim, shared=True)
            os.utime(home)
            self._remove_unused_mirrors()
            _make_folder(self.root, _PASSABLE)
            self._add_kernels_files()
            for path in (*paths, *_EMPTY_FOLDERS):
                self.make_way_to(path)
            self._update(home / "records")
            self.close = claim.pop_all().close

    def _remove_unused_mirrors(self) -> None:
        for home in self._mirrors.glob("mirror-*"):
            with suppress(OSError), ExitStack() as claim:
                if home.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    lock_folder(home, claim)
                    (home / "records").unlink(missing_ok=True)
                    shutil.rmtree(home)

    def _add_kernels_files(self) -> None:
        self.make_way_to("/dev")
        for name, minor in _DEVICES.items():  # anew, since gVisor cannot open a device that came with the image
            _remove(str(self._draft))
            os.mknod(self._draft, stat.S_IFCHR, os.makedev(1, minor))
            self._draft.chmod(0o666 if name == "null" else 0o444)
            self._draft.replace(f"{self.root}/dev/{name}")
        for path in filter(os.path.exists, _SNAPSHOTS):
            self.make_way_to(path)
            self._copy(path, 0o444)
        # The loader finds a relocatable Python's libraries through this link.
        _make_folder(f"{self.root}/proc/self", _PASSABLE)
        _make_link(f"{self.root}/proc/self/exe", os.readlink("/proc/self/exe"))

    def make_way_to(self, path: str) -> None:
        """Make the folders and symbolic links that the path leads through. New folders cannot be listed."""
        here, ahead, links = "/", os.path.abspath(path).split("/"), 0
        while ahead and links < _MAX_LINKS:
            step = os.path.normpath(os.path.join(here, ahead.pop(0)))
            if step.startswith("/proc/self"):
                return
            if os.path.islink(step):
                _make_link(self.root + step, target := os.readlink(step))
                here, ahead, links = "/" if os.path.isabs(target) else here, target.split("/") + ahead, links + 1
            elif os.path.isdir(step):
                if os.path.islink(self.root + step) or not os.path.isdir(self.root + step):
                    _make_folder(self.root + step, _PASSABLE)
                here = step
            else:
                return

    def _update(self, file: Path) -> None:
        known: dict[str, _Record] = {}
        with suppress(OSError, msgspec.DecodeError):
            known = msgspec.msgpack.decode(file.read_bytes(), type=dict[str, _Record])
        records, pending = {}, [top for top in self._tops if os.path.isdir(top)]
        for top in set(self._tops) - set(pending):
            self._add_file(top, os.lstat(top))
        while pending:
            record = known.get(folder := pending.pop())
            with suppress(FileNotFoundError, PermissionError):  # just removed, or closed even to root
                if not (record and all(map(_is_unchanged, record.times, record.times.values()))):
                    record = self._add_folder(folder)
                records[folder] = record
                pending += record.folders
        for link in (link for record in records.values() for link in record.outward_links):
            self.make_way_to(link)
        if records != known:
            file.with_suffix(".new").write_bytes(msgspec.msgpack.encode(records))
            file.with_suffix(".new").replace(file)

    def _add_folder(self, folder: str) -> _Record:
        """Mirror the entries of one folder, but not those of the folders in it."""
        record = _Record({folder: os.lstat(folder).st_mtime_ns}, [], [])
        entries = [entry for entry in os.scandir(folder) if _is_wanted(entry) and entry.path != str(self._mirrors)]
        _make_folder(self.root + folder, _LISTABLE)
        for name in set(os.listdir(self.root + folder)) - {entry.name for entry in entries}:
            _remove(f"{self.root}{folder}/{name}")
        for entry in entries:
            with suppress(FileNotFoundError, PermissionError):
                if entry.is_symlink():
                    _make_link(self.root + entry.path, target := os.readlink(entry))
                    led_to = os.path.normpath(os.path.join(folder, target))
                    if not any(led_to.startswith(f"{top}/") for top in self._tops):
                        record.outward_links.append(entry.path)
                elif entry.is_dir():
                    record.folders.append(entry.path)
                elif not self._add_file(entry.path, status := entry.stat()):
                    record.times[entry.path] = status.st_mtime_ns
        return record

    def _add_file(self, path: str, status: os.stat_result) -> bool:
        """Returns whether it is a link. Only a file that others may read, and may not write, can be one."""
        may_link = status.st_mode & (stat.S_IROTH | stat.S_IWOTH) == stat.S_IROTH
        may_link &= bool(status.st_mode & stat.S_IXOTH) or not status.st_mode & stat.S_IXUSR
        with suppress(FileNotFoundError):
            ours = os.lstat(self.root + path)
            if os.path.samestat(ours, status):
                if may_link:
                    return True
            elif (ours.st_size, ours.st_mtime_ns) == (status.st_size, status.st_mtime_ns):
                return False
            _remove(self.root + path)
        if may_link:
            with suppress(OSError):  # on another disk
                os.link(path, self.root + path)
                return True
        self._copy(path, 0o555 if status.st_mode & stat.S_IXUSR else 0o444)
        return False

    def _copy(self, path: str, mode: int) -> None:
        """In one step, since another run may be reading the copy before it."""
        draft, status = self._draft, os.stat(path)
        with open(path, "rb") as original, draft.open("wb") as copy:
            shutil.copyfileobj(original, copy)
        draft.chmod(mode)
        os.utime(draft, ns=(status.st_mtime_ns, status.st_mtime_ns))  # by which Python finds its cached bytecode valid
        draft.replace(self.root + path)


def _is_wanted(entry: os.DirEntry[str]) -> bool:
    """No device, pipe or socket is. Nor is a file whose name is not UTF-8, which the records cannot hold."""
    return (entry.is_symlink() or entry.is_file() or entry.is_dir()) and entry.name.isprintable()


def _is_unchanged(path: str, then: int) -> bool:
    """Saving a container's image drops the fractions of seconds."""
    try:
        return os.lstat(path).st_mtime_ns in (then, then - then % 10**9)
    except OSError:
        return False


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def _make_folder(path: str, mode: int) -> None:
    if os.path.islink(path) or not os.path.isdir(path):
        _remove(path)
        os.makedirs(path, exist_ok=True)
    os.chmod(path, mode)


def _make_link(path: str, target: str) -> None:
    if not (os.path.islink(path) and os.readlink(path) == target):
        _remove(path)
        os.symlink(target, path)
