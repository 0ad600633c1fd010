"""What a student's code prints and displays, up to a limit."""

from __future__ import annotations

import base64
import io
import sys
from contextlib import suppress
from typing import Any

from autograder.candidate.figures import png_of

MAX_TEXT = 1 << 20
MAX_SHOWN_TEXT = 20_000
MAX_DISPLAYS = 40


class Outputs:
    """Collects text always. Displays and figures are kept only while `showing`, for the feedback page."""

    def __init__(self) -> None:
        self.stdout, self.stderr = _Stream(self, "stdout"), _Stream(self, "stderr")
        self.showing = False
        self.pieces: list[tuple[str, Any]] = []
        self.room = MAX_TEXT
        self._displays = 0
        self.skipped_a_download = False
        self.swallowed_error: BaseException | None = None  # one that a magic such as %run showed, and did not raise

    def take_swallowed_error(self) -> BaseException | None:
        error, self.swallowed_error = self.swallowed_error, None
        return error

    def add(self, output: dict[str, Any]) -> None:
        self._displays += 1
        if self.showing and self._displays <= MAX_DISPLAYS:
            self.pieces.append(("display", output))

    def take(self) -> list[tuple[str, Any]]:
        """Each run of writes to one stream comes as one text."""
        runs: list[tuple[str, list[Any]]] = []
        for stream, piece in self.pieces:
            if not runs or runs[-1][0] != stream or stream == "display":
                runs.append((stream, []))
            runs[-1][1].append(piece)
        self.pieces, self.room, self._displays = [], MAX_SHOWN_TEXT if self.showing else MAX_TEXT, 0
        return [(stream, run[0] if stream == "display" else "".join(run)) for stream, run in runs]

    def take_as_notebook(self) -> list[dict[str, Any]]:
        """What `take` gives, as a notebook's outputs."""
        if self.room <= 0:
            self.pieces.append(("stderr", "\n[further output is not shown]\n"))
        return [
            piece if stream == "display" else {"output_type": "stream", "name": stream, "text": piece}
            for stream, piece in self.take()
        ]

    def finish_figures(self) -> None:
        """As a notebook does at the end of a cell. Drawing is slow, so it is done only for someone to see."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot is None or not pyplot.get_fignums():
            return
        for number in pyplot.get_fignums()[:MAX_DISPLAYS] if self.showing else ():
            with suppress(Exception):  # one that cannot be drawn must not cost the others, or stay open
                data = {"image/png": base64.b64encode(png_of(pyplot.figure(number))).decode()}
                self.add({"output_type": "display_data", "data": data, "metadata": {}})
        pyplot.close("all")


class _Stream(io.TextIOBase):
    """Stands as stdout or stderr."""

    encoding = "utf-8"

    def __init__(self, outputs: Outputs, name: str) -> None:
        self._outputs, self.name = outputs, name

    def write(self, text: str) -> int:
        outputs = self._outputs
        if outputs.room > 0:
            outputs.pieces.append((self.name, str.__getitem__(text, slice(outputs.room))))
            outputs.room -= len(text) or 1
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        pass
