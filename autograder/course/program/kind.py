"""This kind's implementation of the interface."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from autograder.course.authored import CONFIG, read_files, stray_gradebooks
from autograder.course.kind import Kind, Locations, SolutionPiece
from autograder.course.model import Assignment, Files
from autograder.course.program.layout import program_names
from autograder.course.program.load import load_program
from autograder.pysource.lexical import python_text

_HAND_IN = re.compile(rb"(?m)^\s*hand_in\s*=\s*\[[^\]]*\].*\n?")


class ProgramKind(Kind):
    """Starter files, with solved ones and a pytest or unittest suite that imports or runs them."""

    has_release_record = True

    def is_present(self) -> bool:
        return bool(self.names())

    def names(self) -> list[str]:
        return program_names(self.course)

    def load(self, name: str) -> Assignment:
        return load_program(self.course, name)

    def release_faults(self, name: str) -> list[str]:
        return stray_gradebooks(self.course / "assignments" / name)

    def release_files(self, name: str) -> Files:
        """The settings gain the whole list of files to hand in, which a student's `check` cannot work out."""
        files = read_files(self.course / "assignments" / name)
        listed = f"hand_in = {json.dumps(self.load(name).editable, ensure_ascii=False)}\n".encode()
        return files | {CONFIG: listed + _HAND_IN.sub(b"", files.get(CONFIG, b"").removeprefix(b"\xef\xbb\xbf"))}

    def locate(self, assignment: Assignment) -> Locations:
        public, solutions = (self.course / part / assignment.name for part in ("assignments", "solutions"))
        return Locations(public, solutions, public / CONFIG, solutions, self.release_folder() / assignment.name, {})

    def solution_pieces(self, assignment: Assignment) -> Iterator[SolutionPiece]:
        questions = tuple(question.name for question in assignment.questions)
        for file, data in assignment.reference.items():
            if file.endswith(".py"):
                given = python_text(assignment.files.get(file, b""))
                yield SolutionPiece(file, None, python_text(data), given, questions)
