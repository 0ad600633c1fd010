"""Bringing in what people entered in an nbgrader `gradebook.db`, which is only read."""

from __future__ import annotations

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from autograder.course.nbgrader.kind import NbgraderKind
from autograder.errors import AutograderError, Message
from autograder.gradebook.book import Gradebook, require_course
from autograder.gradebook.edit import Edit
from autograder.gradebook.model import ChangeKind, Points, Student
from autograder.gradebook.plans import Action
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.store.journal import PlanKind
from autograder.results import exact

WHY = "imported from nbgrader"
_EPOCH = datetime(1970, 1, 1)  # SQLite holds nbgrader's extensions as dates counted from here

_GRADED_CELLS = """
    SELECT cell.id, assignment.name AS assignment, notebook.name AS notebook, cell.name, points.max_score,
           cell.type = 'TaskCell' OR EXISTS (
               SELECT 1 FROM base_cell AS twin
               WHERE twin.notebook_id = cell.notebook_id AND twin.name = cell.name AND twin.type = 'SolutionCell'
           ) AS manual
    FROM (SELECT id, max_score FROM grade_cells UNION ALL SELECT id, max_score FROM task_cells) AS points
    JOIN base_cell AS cell ON cell.id = points.id
    JOIN notebook ON notebook.id = cell.notebook_id JOIN assignment ON assignment.id = notebook.assignment_id"""
_WHOSE = """
    JOIN submitted_notebook AS work ON work.id = entry.notebook_id
    JOIN submitted_assignment AS submission ON submission.id = work.assignment_id
    JOIN base_cell AS cell ON cell.id = entry.cell_id
    JOIN notebook ON notebook.id = cell.notebook_id JOIN assignment ON assignment.id = notebook.assignment_id"""
_SUBMISSIONS = "FROM submitted_assignment AS submission JOIN assignment ON assignment.id = submission.assignment_id"
_QUERIES = {
    "students": "SELECT id, first_name, last_name, email, lms_user_id FROM student",
    "due": "SELECT name, duedate FROM assignment WHERE duedate IS NOT NULL",
    "extensions": f"SELECT assignment.name, student_id, extension {_SUBMISSIONS} WHERE extension IS NOT NULL",
    "penalties": f"""SELECT DISTINCT assignment.name {_SUBMISSIONS}
        JOIN submitted_notebook AS work ON work.assignment_id = submission.id WHERE late_submission_penalty > 0""",
    "cells": _GRADED_CELLS,
    "marks": f"""SELECT student_id, cell_id, auto_score, manual_score, extra_credit FROM grade AS entry {_WHOSE}
        WHERE manual_score IS NOT NULL OR extra_credit != 0""",
    "comments": f"""SELECT student_id, assignment.name, notebook.name, cell.name, manual_comment
        FROM comment AS entry {_WHOSE} WHERE trim(manual_comment) != '' ORDER BY notebook.name, cell.name""",
}

Tables = dict[str, list[Any]]
_Entry = tuple[str | None, ChangeKind, str, Any]


class Imported(Struct):
    source: Path
    students: int = 0
    added: Counter[ChangeKind] = field(default_factory=Counter)
    kept: list[str] = []  # where this gradebook already said otherwise
    notes: list[str] = []

    def describe(self) -> str:
        counts = [f"{'due date' if kind == 'policy' else kind}s: {count}" for kind, count in self.added.items()]
        return f"Read {self.students} students from {self.source}. New {', '.join(counts) or 'records: none'}."


def import_(file: str | Path | None = None, *, who: str = "", course: str | Path = ".") -> Imported:
    """Import students, due dates, extensions, manual marks and comments. What was decided here is never replaced."""
    action = importing(Path(course), Path(file) if file else own_database(Path(course)), who=who)
    require_course(course)
    with Gradebook(course, create=True) as book, book.database.write():
        return action.perform(book)


def importing(course: Path, source: Path, *, who: str = "") -> Action[Imported]:
    """The action behind `import_`. It reads `source` at once."""
    tables = _read(source, *_QUERIES)

    def perform(book: Gradebook) -> Imported:
        ids = _import_students(book, tables["students"])
        imported = Imported(source, len(ids))
        try:
            entries = _entries(tables, ids)
        except (ValueError, TypeError, KeyError) as error:
            raise AutograderError(f"{source} holds a value that nbgrader would not write: {error}.") from None
        for name, theirs in entries.items():
            _import_entries(book, name, theirs, who, imported)
            follow_late_rule(book, course, name)
        imported.notes += [
            Message(
                f"nbgrader took late penalties in {name}. Penalties here follow from a rule:",
                f"set it with `autograder deadline {name} --penalty PERCENT`.",
                browser="set it under “Deadline”.",
            )
            for (name,) in tables["penalties"]
            if not book.policy(name).penalty
        ]
        return imported

    return Action(PlanKind.IMPORT, "", WHY, perform, who)


def follow_late_rule(book: Gradebook, course: Path, name: str) -> list[str]:
    """Take over nbgrader's "zero when late", unless a penalty was ever set here. Returns what stands in its way."""
    if not NbgraderKind(course).is_present() or not NbgraderKind(course).config.zero_when_late:
        return []
    with book.edit(name, [], why="nbgrader_config.py gives late work zero") as edit:
        policies = [
            change.value for change in book.changes.log(name, ()) if change.kind is ChangeKind.POLICY and change.value
        ]
        if not any(policy.penalty for policy in policies):
            edit.set_policy(replace(edit.scheme.policy, penalty=Fraction(100), cap=Fraction(100)))
    source = own_database(course)
    if any(policy.due for policy in policies) or not source.is_file() or name not in dict(_read(source, "due")["due"]):
        return []
    return [
        Message(
            f"Late work scores zero in this course, but the due date is still in {source.name}.",
            "Run `autograder import`.",
            browser="Press “Import from nbgrader” under “Assignments”.",
        )
    ]


def own_database(course: Path) -> Path:
    """Where nbgrader keeps this course's gradebook, if it has one."""
    url = NbgraderKind(course).config.db_url if NbgraderKind(course).is_present() else ""
    return course / (url.removeprefix("sqlite:///") if url.startswith("sqlite:///") else "gradebook.db")


def _read(file: Path, *wanted: str) -> Tables:
    if not file.is_file():
        raise AutograderError(
            f"{file} does not exist.", "Name nbgrader's SQLite file: `autograder import FILE`.", browser=""
        )
    try:
        with closing(
            sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True, isolation_level=None)
        ) as connection:
            connection.execute("BEGIN")
            return {name: connection.execute(_QUERIES[name]).fetchall() for name in wanted}
    except sqlite3.Error as error:
        raise AutograderError(
            f"{file} cannot be read as an nbgrader gradebook ({error}). "
            "If it is from before nbgrader 0.6, run `nbgrader db upgrade` on a copy."
        ) from None


def _import_students(book: Gradebook, rows: list[Any]) -> dict[str, str]:
    """From nbgrader's ids to ours. Details that are here already stay."""
    directory, known_as = book.students.directory(), book.students.aliases()
    ids, students, aliases = {}, [], {}
    for theirs, first_name, last_name, email, lms_id in rows:
        matches = directory.matches(theirs)
        if len(matches) > 1:
            raise AutograderError(
                f"nbgrader's student {theirs!r} could be {' or '.join(matches)}. Nothing was imported."
            )
        ids[theirs] = ours = matches[0] if matches else theirs
        student = directory.students.get(ours, Student(ours))
        if not student.name:
            student = replace(student, first_name=first_name or "", last_name=last_name or "")
        students.append(replace(student, email=student.email or email or ""))
        if lms_id and ("lms_user_id", lms_id) not in known_as:
            aliases["lms_user_id", lms_id] = ours
    book.students.put(students)
    book.students.set_aliases(aliases)
    return ids


def _entries(tables: Tables, ids: dict[str, str]) -> dict[str, list[_Entry]]:
    found: dict[str, list[_Entry]] = defaultdict(list)
    for name, due in tables["due"]:
        found[name].append((None, ChangeKind.POLICY, "", datetime.fromisoformat(due).replace(tzinfo=UTC)))
    for name, student, extension in tables["extensions"]:
        if by := datetime.fromisoformat(extension) - _EPOCH:
            found[name].append((ids[student], ChangeKind.EXTENSION, "", Extension(by)))
    uses = Counter((name, cell) for _, name, _, cell, _, _ in tables["cells"])
    questions = {
        (name, notebook, cell): cell if uses[name, cell] == 1 else f"{notebook}/{cell}"
        for _, name, notebook, cell, _, _ in tables["cells"]
    }
    cells = {row[0]: row[1:] for row in tables["cells"]}
    for student, cell_id, automatic, by_hand, extra in tables["marks"]:
        name, notebook, cell, maximum, manual = cells[cell_id]
        points = exact((automatic or 0) if by_hand is None else by_hand) + exact(extra or 0)
        kind = ChangeKind.MARK if manual and 0 <= points <= exact(maximum) else ChangeKind.OVERRIDE
        found[name].append((ids[student], kind, questions[name, notebook, cell], Points(points, out_of=exact(maximum))))
    # A comment on a code answer belongs to no question, since its test cells are the questions.
    comments: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for student, name, notebook, cell, text in tables["comments"]:
        question = questions.get((name, notebook, cell), "")
        comments[name, ids[student], question].append(text if question else f"{cell}: {text}")
    for (name, student, question), texts in comments.items():
        found[name].append((student, ChangeKind.COMMENT, question, "\n\n".join(texts)))
    return found


def _import_entries(book: Gradebook, name: str, entries: list[_Entry], who: str, imported: Imported) -> None:
    ours = {(c.student, c.kind, c.question): c.why != WHY for c in book.changes.log(name)}
    with book.edit(name, who=who, why=WHY) as edit:
        for student, kind, question, value in entries:
            present = edit.value(student, kind, question)
            if kind is ChangeKind.POLICY:
                policy: Policy = present or Policy()
                value = replace(policy, due=value, timezone=policy.timezone or book.usual_timezone())
                decided_here = policy.due is not None and ours[None, kind, ""]
            else:
                rivals = (ChangeKind.MARK, ChangeKind.OVERRIDE) if isinstance(value, Points) else (kind,)
                decided_here = any(ours.get((student, rival, question)) for rival in rivals)
            if decided_here:
                if value != present:
                    imported.kept.append(" ".join(filter(None, [name, student, question, kind])))
            elif _record(edit, student, kind, question, value):
                imported.added[kind] += 1


def _record(edit: Edit, student: str | None, kind: ChangeKind, question: str, value: Any) -> bool:
    if kind is ChangeKind.MARK:  # an earlier import may have had extra credit here, which would hide the mark
        edit.record(student, ChangeKind.OVERRIDE, question, None)
    return edit.record(student, kind, question, value)
