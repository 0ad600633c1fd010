"""Turning bytes into text, and writing output without overwriting anything that we did not write.

An output folder keeps a ledger of what we put there, by content. A file that is not in it, or was edited since, is
somebody's work. The ledger holds no times or absolute paths, so it can be committed with the folder.
"""

from __future__ import annotations

import hashlib
import io
import json
import secrets
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Self

from autograder.errors import AutograderError

LEDGER = ".autograder-written"
MAX_NAME_BYTES = 255


def decode_text(data: bytes, encodings: Collection[str] | None = None) -> str | None:
    """The text of a file in whichever encoding it was saved, or None if it is not text.

    `encodings` narrows the choice, for files such as code, which have too few words to tell a language by.
    """
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, include_encodings=encodings)[
        "encoding"
    ]
    return data.decode(encoding, "replace") if encoding else None


class OutputFolder:
    """Names are POSIX paths relative to the folder. Use it in a `with` block, which tidies the ledger at its end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._ledger = path / LEDGER
        self._digests: dict[str, set[str]] = defaultdict(set)
        self._changed = False
        for line in self._ledger.read_bytes().splitlines() if self._ledger.is_file() else ():
            with suppress(ValueError, TypeError):  # a line cut short only makes us more careful
                name, digest = json.loads(line)
                self._digests[str(name)].add(digest)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._changed:
            entries = sorted((name, digest) for name, digests in self._digests.items() for digest in digests)
            _replace(self._ledger, b"".join(_line(*entry) for entry in entries))

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse, before anything is written, if one of these files is somebody else's."""
        taken = [name for name in names if self.is_taken(name)]
        if taken:
            cause = "was changed after autograder wrote it" if taken[0] in self._digests else "is not autograder's"
            others = f" (and {len(taken) - 1} more)" if taken[1:] else ""
            raise AutograderError(
                f"{self.path / taken[0]} already exists and {cause}{others}, so it will not be overwritten. "
                "Move it away, or choose another place with --out."
            )

    def is_taken(self, name: str) -> bool:
        """Whether the file is somebody's work: we did not write it, or it was changed since."""
        file = self._file(name)
        return file.is_symlink() or (file.exists() and not self.holds(name, b"") and not self._is_ours(name))

    def last_wrote(self, name: str, data: bytes) -> bool:
        """Whether this is what we last wrote under that name, whatever has become of the file."""
        return _digest(data) in self._digests.get(name, ())

    def holds(self, name: str, data: bytes) -> bool:
        file = self._file(name)
        return file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data

    def write(self, name: str, data: bytes) -> Path:
        """A reader, or a crash, finds the old file or the new one, never half of one."""
        file, digest = self._file(name), _digest(data)
        present = self.holds(name, data)
        if not present:
            self.require_free([name])
        if self._digests.get(name) != {digest}:
            file.parent.mkdir(parents=True, exist_ok=True)
            with self._ledger.open("ab") as ledger:  # first, so that a killed run still knows its files
                ledger.write(b"\n" + _line(name, digest))
            self._changed = True
        if not present:
            _replace(file, data)
        self._digests[name] = {digest}
        return file

    def written(self, under: str = "") -> list[str]:
        """The files that are still as we wrote them, in the whole folder or in one of its subfolders."""
        return [name for name in sorted(self._digests) if PurePath(name).is_relative_to(under) and self._is_ours(name)]

    def prune(self, keep: Collection[str], under: str = "") -> None:
        """Remove the files that we wrote earlier and no longer want."""
        for name in self.written(under):
            if name not in keep:
                self._file(name).unlink()
                del self._digests[name]
                self._changed = True
                with suppress(OSError):  # stops at the first folder that is not empty
                    for parent in PurePath(name).parents[:-1]:
                        (self.path / parent).rmdir()

    def _file(self, name: str) -> Path:
        if PurePath(name).anchor or ".." in PurePath(name).parts or name in ("", LEDGER):
            raise AutograderError(f"{name!r} cannot be used as the name of a file in {self.path}.")
        return self.path.joinpath(*map(_fitted, PurePath(name).parts))

    def _is_ours(self, name: str) -> bool:
        file = self._file(name)
        known = self._digests.get(name)
        return known is not None and file.is_file() and not file.is_symlink() and _digest(file.read_bytes()) in known


def write_file(path: Path, data: bytes) -> Path:
    """Write one file, unless that would overwrite somebody else's."""
    if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, where nothing is overwritten
        path.write_bytes(data)
        return path
    with OutputFolder(path.parent) as folder:
        return folder.write(path.name, data)


def write_files(path: Path, files: Mapping[str, bytes], *, prune: str | None = None) -> None:
    """Write all of the files or none. `prune` names a subfolder, or "" for all, to clear of our earlier files."""
    with OutputFolder(path) as folder:
        folder.require_free(name for name, data in files.items() if not folder.holds(name, data))
        if prune is not None:
            folder.prune(files, prune)
        for name, data in files.items():
            folder.write(name, data)


def zip_bytes(files: Mapping[str, bytes], *, compress: bool = True, executable: Collection[str] = ()) -> bytes:
    """The same files give the same archive; on every machine too without `compress`, since zlib's builds differ."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            member = zipfile.ZipInfo(name)
            mode = 0o100755 if name in executable else 0o100644  # an ordinary Unix file
            member.create_system, member.external_attr = 3, mode << 16
            archive.writestr(member, files[name], zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED)
    return buffer.getvalue()


def _fitted(name: str) -> str:
    """A name that Linux can hold. Other systems count characters rather than bytes, and so allow longer ones."""
    data = name.encode(errors="replace")
    if len(data) <= MAX_NAME_BYTES:
        return name
    return f"{data[:150].decode(errors='ignore')}-{_digest(data)[:8]}{PurePath(name).suffix[:10]}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _line(name: str, digest: str) -> bytes:
    return json.dumps([name, digest]).encode() + b"\n"


def _replace(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".autograder-{secrets.token_hex(8)}")
    try:
        draft.write_bytes(data)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
