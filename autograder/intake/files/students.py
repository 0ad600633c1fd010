"""Whose files are whose, in a folder or zip that has one folder or file for each student.

What a student's files are is decided from their own names alone, so nothing that one student hands in affects another.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import UnclearSubmission
from autograder.intake.files import timestamps
from autograder.intake.files.archives import Archive
from autograder.intake.files.folders import DiskFolder
from autograder.intake.files.limits import is_clutter
from autograder.intake.files.names import (
    file_name,
    is_handed_in,
    looks_like_notebook,
    split_extensions,
    without_copy_marks,
)
from autograder.intake.files.tree import FileTree, Listing
from autograder.intake.model import Submission

SUBMITTED = "submitted"  # nbgrader's folder for a whole term's work

NOT_A_SUBMISSION = "they are not submissions"
OTHER_ASSIGNMENT = "they belong to other assignments"
EMPTY_FOLDER = "they are empty"


@dataclass
class StudentFiles:
    members: dict[str, str] = field(default_factory=dict)  # from the name in the tree to the path in the submission
    stamps: list[str] = field(default_factory=list)  # the names in the tree of the collector's timestamp files
    roots: list[str] = field(default_factory=list)  # the paths of the files and folders that hold all of these


@dataclass
class SortedFiles:
    """Every file of a listing is either one student's or left out."""

    students: dict[str, StudentFiles]
    left_out: dict[str, list[str]]  # the paths of files and folders, by the reason


@dataclass
class _Root:
    """A file or folder that belongs to one student."""

    path: str
    files: dict[str, str]  # from the path in the listing to the name in the tree
    is_home: bool = False  # it is the student's folder, or their folder for this assignment
    is_clone: bool = False


def sort_by_student(
    tree: FileTree,
    listing: Listing,
    assignment: str,
    others: Collection[str] | None = None,
    identify: Callable[[str], str | None] = lambda label: None,
    clones: Collection[str] = (),
    former_names: Collection[str] = (),
) -> SortedFiles:
    """`others` names the course's other assignments. `identify` gives the known student that a name stands for.

    `clones` names the folders that are students' repositories, even if their `.git` has been removed.
    `former_names` are what the assignment was called before, as students' folders may still be.
    """
    is_other = _other_assignments(assignment, others)
    roots: dict[str, list[_Root]] = defaultdict(list)
    left_out: dict[str, list[str]] = defaultdict(list)
    undecided = []

    def student(label: str) -> str:
        return identify(label) or identify(bare := without_copy_marks(label)) or bare

    for name, inside in listing.children.items():
        if name.startswith(".") or is_clutter(name):
            continue
        if inside is None and not is_handed_in(name):
            undecided.append(name)
        elif inside is None:
            roots[student(split_extensions(name)[0])].append(_root(listing, name))
        elif listing.title == SUBMITTED and not inside.children and name not in listing.files:
            left_out[EMPTY_FOLDER].append(name)
        else:
            theirs, elsewhere = _in_students_folder(listing, inside, [assignment, *former_names], is_other)
            left_out[OTHER_ASSIGNMENT] += elsewhere
            for root in theirs:
                root.is_clone = name in clones or ".git" in inside.folders
            if theirs:
                roots[student(name)] += theirs
    for name in undecided:
        label = name.rpartition(".")[0] or name
        if identify(label) or student(label) in roots or _is_notebook(tree, listing.files[name]):
            roots[student(label)].append(_root(listing, name))
        else:
            left_out[NOT_A_SUBMISSION].append(name)
    students = {label: _gather(roots[label]) for label in sorted(roots)}
    return SortedFiles(students, {reason: paths for reason, paths in left_out.items() if paths})


def is_named_as(name: str, *assignments: str) -> bool:
    """`PS1` and `ps1 (1)` are folders of the assignment `ps1`."""
    return any(each.casefold() in (name.casefold(), without_copy_marks(name).casefold()) for each in assignments)


def read_files(tree: FileTree, student: str, files: StudentFiles) -> Submission:
    """One student's submission. What cannot be taken in becomes its `problem`."""
    submission = Submission(student, {})
    try:
        times = [timestamps.read_timestamp(tree.read_one(name)) for name in files.stamps]
        submission.submitted_at = max(filter(None, times), default=None)
    except UnclearSubmission as error:
        submission.problem = str(error)
    try:
        submission.files = tree.read(files.members)
        if len(submission.files) == 1:
            [(name, data)] = submission.files.items()
            if name.lower().endswith(".zip"):
                with Archive(data, name) as archive:
                    archive.check()
    except UnclearSubmission as error:
        submission.problem = str(error)
    return submission


def find_submissions(folder: Path, assignment: str) -> Iterator[Submission]:
    """Each student's submission, sorted by student and read only when it is reached."""
    tree = DiskFolder(folder)
    students = sort_by_student(tree, tree.listing(), assignment).students
    return (read_files(tree, student, files) for student, files in students.items())


def list_students(folder: Path, assignment: str) -> dict[str, list[Path]]:
    """Who handed in, sorted, with the paths to give to `read_submission`."""
    tree = DiskFolder(folder)
    students = sort_by_student(tree, tree.listing(), assignment).students
    return {student: [tree.paths[root] for root in files.roots] for student, files in students.items()}


def read_submission(student: str, paths: Sequence[Path]) -> Submission:
    """These files and folders as one student's submission. What cannot be taken in becomes its `problem`."""
    paths = [path.absolute() for path in paths]
    tree = DiskFolder(Path(os.path.commonpath([path.parent for path in paths])), paths)
    listing = tree.listing()
    return read_files(tree, student, _gather([_root(listing, name, is_home=True) for name in listing.children]))


def _other_assignments(assignment: str, others: Collection[str] | None) -> Callable[[str], bool]:
    """A test for another assignment's name. Where the course is unknown, that is this name with another number."""
    if others is None:
        pattern = re.compile(re.sub(r"\d+", r"\\d+", re.escape(assignment)), re.IGNORECASE)
        return lambda name: bool(pattern.fullmatch(without_copy_marks(name)))
    names = {other.casefold() for other in others}
    return lambda name: name.casefold() in names or without_copy_marks(name).casefold() in names


def _in_students_folder(
    listing: Listing, folder: Listing, ours: list[str], is_other: Callable[[str], bool]
) -> tuple[list[_Root], list[str]]:
    """What in a student's folder may be work on this assignment, and the paths of what is another's."""
    children = {name: inside for name, inside in folder.children.items() if not is_clutter(name)}
    homes = [name for name, inside in children.items() if inside is not None and is_named_as(name, *ours)]

    def is_elsewhere(name: str, inside: Listing | None) -> bool:
        if inside is None:  # alone, such a file is the wrong one handed in, and holds its author
            stem = split_extensions(name)[0]
            return bool(homes) and is_handed_in(name) and is_other(stem) and not is_named_as(stem, *ours)
        notebooks = (path.removesuffix(".ipynb") for path in inside.files if path.endswith(".ipynb"))
        is_misfiled = not homes and any(is_named_as(stem, *ours) for stem in notebooks)
        is_collected = bool(homes) and timestamps.FILE_NAME in inside.files  # for an assignment that is gone
        return name not in homes and not is_misfiled and (is_other(name) or is_collected)

    elsewhere = [name for name, inside in children.items() if is_elsewhere(name, inside)]
    if not homes and not elsewhere:
        roots = [_root(listing, folder.title, is_home=True)]
    else:
        # Outside the assignment's folder, hidden files and empty folders are nobody's work.
        own = [n for n, inside in children.items() if n[0] != "." and (inside is None or inside.files or n in homes)]
        roots = [_root(folder, name, name in homes, f"{folder.title}/") for name in own if name not in elsewhere]
    is_work = any(not _is_stamp(root.path) for root in roots)
    return roots if is_work else [], [f"{folder.title}/{name}" for name in elsewhere]


def _root(listing: Listing, name: str, is_home: bool = False, prefix: str = "") -> _Root:
    inside = listing.children[name]
    files = {f"{prefix}{name}/{path}": member for path, member in inside.files.items()} if inside else {}
    if name in listing.files:
        files[prefix + name] = listing.files[name]
    return _Root(prefix + name, files, is_home and name not in listing.files)


def _gather(roots: list[_Root]) -> StudentFiles:
    """Paths start inside the student's one folder, or else at the folder that holds all of their roots."""
    files = {path: name for root in roots for path, name in root.files.items()}
    stamps = _collectors_stamps(roots)
    work = [root for root in roots if root.path not in stamps]
    if len(work) == 1 and work[0].is_home:
        start = len(work[0].path) + 1
    else:
        start = os.path.commonprefix([root.path for root in work]).rfind("/") + 1
    members = {name: path[start:] for path, name in files.items() if path not in stamps}
    return StudentFiles(members, [files[path] for path in stamps], [root.path for root in roots])


def _collectors_stamps(roots: list[_Root]) -> list[str]:
    """The collector writes outside what the student hands in, so its file is the outermost of that exact name.

    All that is in a student's git repository is theirs to write.
    """
    found = [
        path
        for root in roots
        for path in root.files
        if _is_stamp(path) and not root.is_clone
        if path == root.path or (root.is_home and path.rpartition("/")[0] == root.path)
    ]
    ranks = {path: (file_name(path) != timestamps.FILE_NAME, path.count("/")) for path in found}
    return [path for path in found if ranks[path] == min(ranks.values())]


def _is_stamp(path: str) -> bool:
    return file_name(path).lower() == timestamps.FILE_NAME


def _is_notebook(tree: FileTree, name: str) -> bool:
    with suppress(UnclearSubmission):
        return looks_like_notebook(tree.read_one(name))
    return False
