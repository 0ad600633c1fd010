"""Marking written answers in a spreadsheet."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from autograder.errors import AutograderError, Message, joined
from autograder.files import write_file
from autograder.gradebook.book import Gradebook
from autograder.gradebook.edit import Edit
from autograder.gradebook.model import ChangeKind, Grade, QuestionGrade, Standing, current_user
from autograder.gradebook.plans import Action, apply
from autograder.gradebook.store.journal import PlanKind
from autograder.gradebook.store.students import Directory
from autograder.grading.answer_digest import text_part
from autograder.lms.tables.reading import Row, Table, parse_table, read_bytes, squash
from autograder.lms.tables.writing import sheet_suffix, table_bytes
from autograder.results import Status, format_points

_HEADER = ("student", "name", "question", "answer", "max_points", "points", "comment", "note", "stamp")
_COLUMNS = {
    "student": ("student", "student id", "id", "username", "login", "email"),
    "question": ("question", "grade id", "cell", "item"),
    "points": ("points", "mark", "marks", "score", "grade"),
    "comment": ("comment", "comments", "feedback"),
    "stamp": (),
}
_LONGEST_ANSWER = 30_000  # a spreadsheet's cell holds 32,767 characters
_PROBLEMS_SHOWN = 10


class MarksRead(Struct):
    marks: int = 0  # that changed
    comments: int = 0
    skipped: list[str] = []  # rows that the gradebook has overtaken
    replaced: list[str] = []  # marks and comments that the sheet did not show, and that `overwrite` replaced
    unmarked: int = 0  # answers still to mark


def export_marks(name: str, out: str | Path | None = None, *, course: str | Path = ".") -> bytes:
    """A row for each written answer, a question at a time. CSV, unless `out` ends in .xlsx."""
    with Gradebook(course) as book:
        data = marks_sheet(book, name, sheet_suffix(out))
    if out:
        write_file(Path(out), data)
    return data


def marks_sheet(book: Gradebook, name: str, suffix: str) -> bytes:
    """What `export_marks` writes. `suffix` is ".csv" or ".xlsx"."""
    with book.database.read():
        questions = _written(book, name)
        everyone = book.students.all()
        grades = _one_each(book, name)
        results = book.runs.results(grade.attempt.result for grade in grades if grade.attempt and grade.attempt.result)
        rows: dict[str, list[list[str | Fraction | None]]] = {question: [] for question in questions}
        for grade, result in zip(grades, results, strict=True):
            answers = {question.name: question.answer for question in result.questions}
            for question in grade.questions:
                if question.name in rows and question.status not in (Status.EXCUSED, Status.HELD, Status.GRADER_ERROR):
                    points, note = _shown(question)
                    stamp = str(_stamp(question.answer_digest, format_points(points), question.comment))
                    who = [grade.student, f"team {grade.team.name}" if grade.team else everyone[grade.student].name]
                    answer = answers.get(question.name, "")[:_LONGEST_ANSWER]
                    rows[question.name].append(
                        [*who, question.name, answer, question.max_points, points, question.comment, note, stamp]
                    )
    return table_bytes([_HEADER, *(row for theirs in rows.values() for row in theirs)], suffix)


def read_marks(
    name: str, file: str | Path, *, overwrite: bool = False, reason: str = "", who: str = "", course: str | Path = "."
) -> MarksRead:
    """Store a sheet's points and comments. An empty cell changes nothing, and after a bad one nothing is stored.

    A row is skipped if it would replace a mark or comment that the sheet did not show, unless `overwrite` is set.
    That includes one from the same file: a corrected sheet looks just like another marker's copy saved over it.
    """
    action = reading_marks(name, Path(file), read_bytes(Path(file)), overwrite=overwrite, who=who, why=reason)
    with Gradebook(course) as book:
        return apply(book, action).outcome


def reading_marks(
    name: str, file: Path, data: bytes, *, overwrite: bool = False, who: str = "", why: str = ""
) -> Action[MarksRead]:
    """The action behind `read_marks`. `file` only names the sheet, whose content is `data`."""
    who, why = who or current_user(), why or f"read from {file.name}"

    def perform(book: Gradebook) -> MarksRead:
        questions, outcome = _written(book, name), MarksRead()
        table, directory = _table(file, data, questions), book.students.directory()
        with book.edit(name, who=who, why=why) as edit:
            entries, problems = _entries(table, questions, directory, edit)
            for entry in entries:
                try:
                    _store(edit, entry, (who, why), overwrite, outcome)
                except AutograderError as error:
                    problems[entry.row.line] = _in_row(table, entry.row, error)
            if problems:
                shown = [problems[line] for line in sorted(problems)[:_PROBLEMS_SHOWN]]
                raise AutograderError(joined(*shown, "No marks were stored.", separator="\n"))
        outcome.marks = sum(kind is ChangeKind.MARK for _, kind, _, _ in edit.entries)
        outcome.comments = len(edit.entries) - outcome.marks
        outcome.unmarked = sum(q.status is Status.UNMARKED for grade in _one_each(book, name) for q in grade.questions)
        return outcome

    return Action(PlanKind.MARKS, name, f"read marks from {file.name}", perform, who, why)


def _in_row(table: Table, row: Row, error: AutograderError) -> str:
    return joined(str(table.error(row, "")).rstrip(), error.message)


class _Entry(Struct, frozen=True):
    """What one row says about one answer."""

    row: Row
    label: str  # for messages: the file, the line, the student and the question
    student: str
    question: str
    points: Fraction | None
    comment: str


def _entries(
    table: Table, questions: list[str], directory: Directory, edit: Edit
) -> tuple[list[_Entry], dict[int, str]]:
    """One entry for each answer that the sheet says something about, and the problem with each bad line."""
    entries: dict[tuple[object, str], _Entry] = {}
    problems = {}
    for row, question, column in _cells(table, questions):
        try:
            points, comment = table.number(row, column), row["comment"] if column == "points" else ""
        except AutograderError as error:
            problems[row.line] = str(error)
            continue
        try:
            student = _find(directory, row["student"])
            entry = _Entry(row, str(table.error(row, f"{student}, {question}")), student, question, points, comment)
            team = edit.grade(student).team
            first = entries.setdefault((team or student, question), entry)
            if (first.points, first.comment) != (points, comment):
                whom = f"team {team.name}" if team else student
                raise AutograderError(f"line {first.row.line} says otherwise for {whom} in {question}. Remove one.")
        except AutograderError as error:
            problems[row.line] = _in_row(table, row, error)
        if len(problems) >= _PROBLEMS_SHOWN:
            break
    return list(entries.values()), problems


def _one_each(book: Gradebook, name: str) -> list[Grade]:
    """The grades of those who have a result, with one member standing for each team."""
    found: dict[int, Grade] = {}
    for grade in book.grades(name).values():
        if grade.attempt and grade.attempt.result and grade.status is not Standing.EXCUSED:
            found.setdefault(grade.attempt.id, grade)
    return list(found.values())


def _written(book: Gradebook, name: str) -> list[str]:
    questions = [question.name for question in book.outline(name).questions if question.manual]
    if not questions:
        raise AutograderError(
            f"{name} has no written questions.", "Change a test's points with `autograder override`.", browser=""
        )
    return questions


def _shown(question: QuestionGrade) -> tuple[Fraction | None, str]:
    """The cells `points` and `note`. A mark in doubt is left for the marker to type again, which confirms it."""
    if question.override:
        return None, f"overridden to {format_points(question.points)}"
    if question.doubts:
        state = "to mark again:" if question.points is None else f"{format_points(question.points)} stands for now, but"
        return None, f"{state} {' and '.join(question.doubts)}"
    return question.points, ""


class _Stamp(NamedTuple):
    """Digests of what a row held when it was written."""

    answer: str
    points: str
    comment: str

    def __str__(self) -> str:
        return "-".join(["s", *self])  # the letter keeps a spreadsheet from taking it for a number


def _stamp(*texts: str) -> _Stamp:
    return _Stamp(*(hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:6] for text in texts))


def _table(file: Path, data: bytes, questions: list[str]) -> Table:
    columns = {**_COLUMNS, **{f"for {question}": (question,) for question in questions}}

    def enough(found: Collection[str]) -> bool:
        return "student" in found and (
            {"question", "points"} <= set(found) or any(key.startswith("for ") for key in found)
        )

    wanted = f"the columns student, question and points, or student and one for each of {', '.join(questions)}"
    return parse_table(data, str(file), columns, enough, wanted)


def _cells(table: Table, questions: list[str]) -> Iterator[tuple[Row, str, str]]:
    """Each row that says something, with its question and the column of its points."""
    spelt = {squash(question): question for question in questions} | {question: question for question in questions}
    long = {"question", "points"} <= set(table.positions)
    for row in table.rows:
        if not long:
            yield from ((row, question, f"for {question}") for question in questions if row[f"for {question}"])
        elif row["points"] or row["comment"]:
            yield row, spelt.get(row["question"]) or spelt.get(squash(row["question"]), row["question"]), "points"


def _find(directory: Directory, text: str) -> str:
    if text.isdecimal() and not directory.matches(text):  # spreadsheets drop leading zeros
        padded = {found for zeros in range(1, 12) for found in directory.matches("0" * zeros + text)}
        if len(padded) == 1:
            return padded.pop()
    return directory.find(text)


def _store(edit: Edit, entry: _Entry, signature: tuple[str, str], overwrite: bool, outcome: MarksRead) -> None:
    """Store what is new in an entry, or note in `outcome` why it is skipped. `signature` is who and why."""
    student, name, points = entry.student, entry.question, entry.points
    question = edit.question(student, name)
    now = _stamp(question.answer_digest, format_points(_shown(question)[0]), question.comment)
    typed = _stamp("", format_points(points), entry.comment)
    parts = entry.row["stamp"].split("-")[1:]
    then = _Stamp(*parts) if len(parts) == len(now) else None
    exported = then or now
    if len(edit.attempts(student)) == 1 and exported.answer == _stamp(text_part(question.answer_digest), "", "").answer:
        exported = exported._replace(answer=now.answer)  # the last release stamped only the answer's text
    # A cell that is as it was exported is no decision, so an old sheet never undoes newer marks.
    new_points = points is not None and typed.points not in (exported.points, now.points)
    new_comment = bool(entry.comment) and typed.comment not in (exported.comment, now.comment)

    def skip(why: str, way_on: str = "", browser: str | None = None) -> None:
        outcome.skipped.append(Message(f"{entry.label}: {why}", way_on, browser=browser))

    if (new_points or new_comment) and exported.answer != now.answer:
        return skip("the answer changed after this sheet was written. Mark it in a new sheet.")
    if new_points and question.override:
        return skip(
            "it is overridden.",
            "Withdraw that with `autograder override --clear` first.",
            "Withdraw that on their page first.",
        )
    replaced = []
    for is_new, kind, is_as_exported, present in (
        (new_points, ChangeKind.MARK, exported.points == now.points, format_points(question.points)),
        (new_comment, ChangeKind.COMMENT, exported.comment == now.comment, repr(question.comment[:60])),
    ):
        decision = edit.decision(student, kind, name)
        if not (is_new and decision and present) or (then and is_as_exported) or question.doubts:
            continue
        if not overwrite:
            source = f" ({decision.why})" if decision.why else ""
            return skip(
                f"{decision.who} changed its {kind} to {present}{source}.",
                "--overwrite takes this sheet's.",
                "To take this sheet's, tick “Replace marks that the sheet did not show”.",
            )
        replaced.append(f"{entry.label}: the {kind} was {present}")
    outcome.replaced += replaced
    if new_points:
        edit.mark(student, name, points)
    if new_comment:
        edit.comment(student, entry.comment, name)
    went_back = points is not None and typed.points == exported.points != now.points and exported.answer == now.answer
    if went_back and question.mark and not question.override and (question.mark.who, question.mark.why) == signature:
        skip(f"your later mark of {format_points(question.points)} stands. To go back, use a new sheet.")
    return None
