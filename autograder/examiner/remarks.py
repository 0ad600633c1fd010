"""What a test prints, which is its reason where it gives part of the points."""

from __future__ import annotations

import ast
import linecache
import re
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from autograder.examiner.operands import expression_at

_MAX_WRITES = 200
_POINTS = re.compile(r"[-+]?\d+(\.\d+)?(/\d+)? ?(%|points?\b|pts?\b|marks?\b)", re.IGNORECASE)
_MAY_BE_A_VALUE = re.compile(r"[\d\[\]{}=\"`]|\w\(|(?<!\w)'|\b(True|False|None)\b")
_QUOTED = re.compile(r"""(?<=["'])[^"'\n]{2,}(?=["'])""")


class Printed:
    """The text that the tests' own code has written during one check, each piece with the place that wrote it."""

    def __init__(self, is_test_file: Callable[[str], bool]) -> None:
        self._is_test_file = is_test_file
        self.pieces: list[tuple[str, CodeType, int]] = []
        self.ending = ""  # the message of an error that did not cost the points already given

    def clear(self) -> None:
        self.pieces, self.ending = [], ""

    def note(self, text: str, frame: Any) -> None:
        if self._is_test_file(frame.f_code.co_filename) and len(self.pieces) < _MAX_WRITES:
            self.pieces.append((text, frame.f_code, frame.f_lasti))

    def listen_to(self, stream: Any) -> None:
        """The stream itself stays in place, since a test may pass it to the student's code."""
        usual = stream.write

        def write(text: str) -> Any:
            self.note(text, sys._getframe(1))
            return usual(text)

        stream.write = write

    def text(self) -> str:
        return "".join([*(text for text, _, _ in self.pieces), self.ending]).strip()

    def for_the_student(self) -> str:
        """The lines that the author wrote out in full, and that quote no number, call or text of the test's."""
        lines = []
        for code, instruction in dict.fromkeys(piece[1:] for piece in self.pieces):
            call = expression_at(code, instruction)
            if type(call) is ast.Call and all(type(each) is ast.Constant for each in call.args):
                parts = [str(ast.literal_eval(each)) for each in call.args]
                line, source = " ".join(parts).strip(), "".join(linecache.getlines(code.co_filename))
                others = {text.strip() for text in _QUOTED.findall(source)}
                words = f" {' '.join(re.findall(r'[^ ,.:;!?]+', line))} "
                quotes_one = any(f" {text} " in words and source.count(text) > line.count(text) for text in others)
                if line and not quotes_one and not _MAY_BE_A_VALUE.search(_POINTS.sub("", line)):
                    lines.append(line)
        return "\n".join(dict.fromkeys(lines))
