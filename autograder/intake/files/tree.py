"""What a folder and a zip have in common: a list of names, and a way to read some of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from autograder.course.model import Files
from autograder.intake.files.limits import Budget


class FileTree(ABC):
    """A bad file fails only the `read` that asks for it, so one student cannot spoil a class's download."""

    name: str  # for messages
    title: str  # the folder's own name, or the zip's without its extension
    names: list[str]  # the files' paths, sorted and without clutter; untrusted until `read` has accepted them
    folders: set[str]  # the folders' paths, with the empty ones and with clutter such as `ada/.git`
    checkpoints: list[str]  # the paths of Jupyter's checkpoints, which are not among `names` but can be read

    @abstractmethod
    def read(self, wanted: Mapping[str, str], budget: Budget | None = None) -> Files:
        """One student's files. `wanted` maps each of their `names` to the path to give it.

        Raises `UnclearSubmission` if one of them cannot be taken in.
        """

    @abstractmethod
    def dated_listing(self) -> list[object]:
        """Its files with their dates, which stay the same when it is moved and differ in another download."""

    def read_one(self, name: str) -> bytes:
        return self.read({name: name})[name]

    def listing(self) -> Listing:
        return Listing(self.title, {name: name for name in self.names}, self.folders)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:  # noqa: B027 (a folder has nothing to close)
        pass


@dataclass
class Listing:
    """The files and folders below one folder of a tree, by their paths from that folder."""

    title: str  # that folder's name
    files: dict[str, str]  # from each path to the file's name in the tree
    folders: set[str]

    @cached_property
    def children(self) -> dict[str, Listing | None]:
        """What lies directly in the folder, sorted by name: a listing for each folder, and None for each file."""
        found = {path: Listing(path, {}, set()) for path in self.folders if "/" not in path}
        for path in self.folders:
            top, _, rest = path.partition("/")
            if rest:
                found[top].folders.add(rest)
        loose: dict[str, Listing | None] = {}
        for path, name in self.files.items():
            top, slash, rest = path.partition("/")
            if slash:
                found[top].files[rest] = name
            else:
                loose[path] = None
        return dict(sorted((loose | found).items()))
