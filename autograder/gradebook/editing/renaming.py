"""Moving an assignment's records to its new name."""

from __future__ import annotations

from pathlib import Path

from msgspec.structs import replace

from autograder.course import assignment_names
from autograder.errors import AutograderError, WrongCall
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import ChangeKind
from autograder.gradebook.store import schema
from autograder.results import dump


def rename(old: str, new: str, *, reason: str = "", who: str = "", course: str | Path = ".") -> None:
    """Move every record of an assignment whose folders you have renamed: attempts, marks, deadline and the rest."""
    if old == new:
        raise WrongCall("The old and the new name are the same.")
    with Gradebook(course) as book:
        if not book.mentions(old):
            raise AutograderError(f"The gradebook has no records of {old!r}. It has: {', '.join(book.assignments())}.")
        names = assignment_names(Path(course))
        if new not in names or old in names:
            raise AutograderError(
                f"The course must have {new} and no longer have {old}. Rename the assignment's folders and notebook "
                "first: this command moves only the gradebook's records."
            )
        move_records(book, old, new, who=who, why=reason)


def move_records(book: Gradebook, old: str, new: str, *, who: str = "", why: str = "") -> None:
    """Any runs under the new name were made without the old records, so they are set aside. It backs up first."""
    with book.database.write() as connection:
        book.database.back_up_first("before-rename")
        _refuse_two_rubrics(book, old, new)
        changes = schema.changes
        if any(change.kind is ChangeKind.RUBRIC for change in book.changes.log(old, ())):
            connection.execute(changes.delete().filter_by(assignment=new, kind=ChangeKind.RUBRIC))
        if book.runs.current(old):
            connection.execute(schema.runs.update().filter_by(assignment=new).values(undone=True))
            connection.execute(schema.plans.update().filter_by(assignment=new).values(undone=True))
        for number, (_, outline) in book.runs.outlines(old).items():
            renamed = dump(replace(outline, assignment=new))
            connection.execute(schema.outlines.update().filter_by(id=number).values(outline=renamed))
        for table in schema.metadata.sorted_tables:
            if "assignment" in table.c:
                connection.execute(
                    table.update().prefix_with("OR REPLACE").filter_by(assignment=old).values(assignment=new)
                )
        for key in book.documents.keys():  # noqa: SIM118 - not a dict
            if key.endswith(f"/{old}") and key.count("/") > 1 and not key.startswith("lms/templates/"):
                moved = schema.documents.update().prefix_with("OR REPLACE").filter_by(key=key)
                connection.execute(moved.values(key=key.removesuffix(old) + new))
        book.changes.add(new, [(None, ChangeKind.RENAME, "", old)], who=who, why=why)


def _refuse_two_rubrics(book: Gradebook, old: str, new: str) -> None:
    """Marks refer to rubric items by number, and each name numbered its own."""
    marks = (change.value for change in book.changes.log(new) if change.kind is ChangeKind.MARK and change.value)
    if book.scheme(old).rubrics and any(mark.items for mark in marks):
        raise AutograderError(
            f"Answers have been marked with the rubric under both {old} and {new}, so the two cannot be joined.",
            f"Write the old marks out with `autograder marks {old} --out FILE`, delete its stamp column, and read "
            f"it with `autograder marks {new} --read FILE`.",
            browser=f"Give the folders their old name for a moment, download the marks sheet of {old}, delete its "
            "stamp column, and read it here.",
        )
