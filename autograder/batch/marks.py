"""Marking written answers in a spreadsheet."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator
from fractions import Fraction
from pathlib import Path

from msgspec import Struct

from autograder.errors import AutograderError
from autograder.files import write_file
from autograder.gradebook.book import Gradebook
from autograder.gradebook.edit import Edit
from autograder.gradebook.model import ChangeKind, QuestionGrade, current_user
from autograder.gradebook.store.students import Directory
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
    unmarked: int = 0  # answers still to mark


def export_marks(name: str, out: str | Path | None = None, *, course: str | Path = ".") -> bytes:
    """A row for each written answer, a question at a time. CSV, unless `out` ends in .xlsx."""
    with Gradebook(course) as book, book.database.read():
        questions = _written(book, name)
        everyone = book.students.all()
        grades = [grade for grade in book.grades(name).values() if grade.attempt and grade.attempt.result]
        results = book.runs.results(grade.attempt.result for grade in grades if grade.attempt and grade.attempt.result)
        rows: dict[str, list[list[str | Fraction | None]]] = {question: [] for question in questions}
        for grade, result in zip(grades, results, strict=True):
            answers = {question.name: question.answer for question in result.questions}
            for question in grade.questions:
                if question.name in rows and question.status not in (Status.EXCUSED, Status.HELD, Status.GRADER_ERROR):
                    points, note = _shown(question)
                    stamp = _stamp(question.answer_digest, format_points(points), question.comment)
                    who = [grade.student, everyone[grade.student].name]
                    answer = answers.get(question.name, "")[:_LONGEST_ANSWER]
                    rows[question.name].append(
                        [*who, question.name, answer, question.max_points, points, question.comment, note, stamp]
                    )
    data = table_bytes([_HEADER, *(row for theirs in rows.values() for row in theirs)], sheet_suffix(out))
    if out:
        write_file(Path(out), data)
    return data


def read_marks(name: str, file: str | Path, *, reason: str = "", who: str = "", course: str | Path = ".") -> MarksRead:
    """Store a sheet's points and comments. An empty cell changes nothing, and after a bad one nothing is stored."""
    file, who, outcome = Path(file), who or current_user(), MarksRead()
    with Gradebook(course) as book:
        questions = _written(book, name)
        table, directory = _table(file, questions), book.students.directory()
        with book.edit(name, who=who, why=reason or f"read from {file.name}") as edit:
            problems: list[str] = []
            seen: dict[tuple[str, str], tuple[Row, object]] = {}
            for row, question, column in _cells(table, questions):
                try:
                    points = table.number(row, column)
                except AutograderError as error:
                    problems.append(str(error))
                    continue
                comment = row["comment"] if column == "points" else ""
                try:
                    student = _find(directory, row["student"])
                    first, values = seen.setdefault((student, question), (row, (points, comment)))
                    if values != (points, comment):
                        raise AutograderError(
                            f"line {first.line} says otherwise for {student} in {question}. Remove one."
                        )
                    if overtaken := _store(edit, student, question, points, comment, row["stamp"], who):
                        outcome.skipped.append(str(table.error(row, f"{student}, {question}: {overtaken}")))
                except AutograderError as error:
                    problems.append(str(table.error(row, str(error))))
                if len(problems) >= _PROBLEMS_SHOWN:
                    break
            if problems:
                raise AutograderError("\n".join([*problems[:_PROBLEMS_SHOWN], "No marks were stored."]))
        outcome.marks = sum(kind is ChangeKind.MARK for _, kind, _, _ in edit.entries)
        outcome.comments = len(edit.entries) - outcome.marks
        outcome.unmarked = sum(
            q.status is Status.UNMARKED for grade in book.grades(name).values() for q in grade.questions
        )
    return outcome


def _written(book: Gradebook, name: str) -> list[str]:
    questions = [question.name for question in book.outline(name).questions if question.manual]
    if not questions:
        raise AutograderError(f"{name} has no written questions. Change a test's points with `autograder override`.")
    return questions


def _shown(question: QuestionGrade) -> tuple[Fraction | None, str]:
    """A mark in doubt is left for the marker to type again, which confirms it."""
    if question.override:
        return None, f"overridden to {format_points(question.points)}"
    if question.doubts:
        return None, f"{format_points(question.points)} stands for now, but {' and '.join(question.doubts)}"
    return question.points, ""


def _stamp(answer: str, points: str, comment: str) -> str:
    """What a row held when it was written. It starts with a letter, so no spreadsheet takes it for a number."""
    digests = (hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:6] for text in (answer, points, comment))
    return "-".join(["s", *digests])


def _table(file: Path, questions: list[str]) -> Table:
    columns = {**_COLUMNS, **{f"for {question}": (question,) for question in questions}}

    def enough(found: Collection[str]) -> bool:
        return "student" in found and (
            {"question", "points"} <= set(found) or any(key.startswith("for ") for key in found)
        )

    wanted = f"the columns student, question and points, or student and one for each of {', '.join(questions)}"
    return parse_table(read_bytes(file), str(file), columns, enough, wanted)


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


def _store(edit: Edit, student: str, name: str, points: Fraction | None, comment: str, stamp: str, who: str) -> str:
    """Returns why the row was skipped, if it was."""
    question = edit.question(student, name)
    now = _stamp(question.answer_digest, format_points(_shown(question)[0]), question.comment).split("-")
    typed = _stamp("", format_points(points), comment).split("-")
    then = stamp.split("-") if stamp.count("-") == 3 else now
    # A cell that is as it was exported is no decision, so an old sheet never undoes newer marks.
    new_points = points is not None and typed[2] not in (then[2], now[2])
    new_comment = bool(comment) and typed[3] not in (then[3], now[3])
    if (new_points or new_comment) and then[1] != now[1]:
        return "the answer changed after this sheet was written. Mark it in a new sheet."
    if new_points and question.override:
        return "it is overridden. Withdraw that with `autograder override --clear` first."
    for is_new, place, kind in ((new_points, 2, ChangeKind.MARK), (new_comment, 3, ChangeKind.COMMENT)):
        if is_new and then[place] != now[place] and (other := edit.author(student, kind, name)) not in (who, None):
            return f"{other} changed its {kind} after this sheet was written. Change it in a new sheet."
    if new_points:
        edit.mark(student, name, points)
    if new_comment:
        edit.comment(student, comment, name)
    overtaken = points is not None and points != question.points and typed[2] == then[2] != now[2]
    if overtaken and edit.author(student, ChangeKind.MARK, name) == who:
        return f"your later mark of {format_points(question.points)} stands. To go back, use a new sheet."
    return ""
