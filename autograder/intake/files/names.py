"""What the name of a file, or its first bytes, say about it."""

from __future__ import annotations

import re

PRINTOUTS = (".pdf", ".html", ".htm", ".docx", ".doc", ".odt", ".rtf", ".pages")
PICTURES = (".png", ".jpg", ".jpeg", ".heic", ".gif")
TARS = (".tar", ".tar.gz", ".tgz")
ARCHIVES = (".zip", *TARS)  # those that are opened
# Not all of these can be graded, but whoever handed one in must be held rather than counted as missing.
_HANDED_IN = {".ipynb", ".py", ".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar", *PRINTOUTS}
# What browsers, mail programs and Notepad put after a file's real extension.
_ADDED = {".json", ".txt", ".bin"}

# `a (1)`, `a(1)`, `a copy 2`, `a - Copy` and Jupyter's `a-Copy1`
_COPY_MARK = r" ?\(\d{1,3}\)|(?: - |[ -])[Cc]opy(?: ?\d{1,3})?"
_COPY_MARKS = re.compile(f"(?:{_COPY_MARK}){{1,5}}$")
# Canvas renames a file that is handed in again to `a-1`, or else gives it a random suffix.
_COPY_OR_UPLOAD_MARK = re.compile(rf"(?:{_COPY_MARK}|-\d{{1,3}}|-[0-9a-f-]{{36}})$")


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def split_extensions(name: str) -> tuple[str, list[str]]:
    """The stem and the extensions that we know, in lower case: `a.b.ipynb.txt` is `a.b` with `.ipynb` and `.txt`."""
    extensions: list[str] = []
    while (parts := name.rpartition("."))[0] and f".{parts[2].lower()}" in _HANDED_IN | _ADDED:
        name, extensions = parts[0], [f".{parts[2].lower()}", *extensions]
    return name, extensions


def is_handed_in(name: str) -> bool:
    """Whether it is a kind of file that students hand in, as opposed to a class list or a README."""
    return name != "index.html" and not _HANDED_IN.isdisjoint(split_extensions(name)[1])


def looks_like_notebook(data: bytes) -> bool:
    """For a notebook that has lost its extension."""
    is_json = data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    return is_json and b'"cell_type"' in (data if b'"nbformat"' in data[:2000] + data[-2000:] else data[:2000])


def is_notebook(path: str, data: bytes) -> bool:
    extensions = split_extensions(file_name(path))[1]
    return (extensions[:1] == [".ipynb"] and set(extensions) <= {".ipynb", *_ADDED}) or looks_like_notebook(data)


def is_archive(path: str) -> bool:
    return path.lower().endswith(ARCHIVES)


def without_copy_marks(stem: str) -> str:
    return _COPY_MARKS.sub("", stem) or stem


def earlier_names(name: str) -> list[str]:
    """What a file may have been called before a browser or an LMS renamed it, the nearest name first."""
    stem, extensions = split_extensions(name)
    found = []
    if extensions[1:] and extensions[-1] in _ADDED | {extensions[0]}:
        found.append(name := name.rpartition(".")[0])
    stem, dot, extension = name.rpartition(".") if "." in name else (name, "", "")
    while (shorter := _COPY_OR_UPLOAD_MARK.sub("", stem)) not in ("", stem):
        found.append(f"{(stem := shorter)}{dot}{extension}")
    return found
