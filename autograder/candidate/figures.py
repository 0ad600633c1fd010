"""A Matplotlib figure as the picture that a notebook would show."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

_ROOM = 1.5  # inches around the figure, for titles and legends that lie outside it
_PADDING = 0.1  # inches around the ink, as Jupyter leaves


def png_of(figure: Any) -> bytes:
    """Cut to its ink. `savefig` would draw it twice for that, and drawing is most of what a feedback page costs."""
    from PIL import Image  # comes with Matplotlib

    if layout := figure.get_layout_engine():
        layout.execute(figure)
        figure.set_layout_engine(None)
    room, dpi = figure.bbox_inches.padded(_ROOM), figure.dpi
    width, height = (round(inches * dpi) for inches in room.size)
    # A little over whole pixels, so that rounding down cannot take one away.
    room = room.from_bounds(*room.min, (width + 0.01) / dpi, (height + 0.01) / dpi)
    if not all(room.contains(*point / dpi) for point in _anchors(figure)):
        return _drawn_twice(figure)
    figure.savefig(drawn := io.BytesIO(), format="rgba", dpi=dpi, bbox_inches=room)
    pixels = np.frombuffer(drawn.getbuffer(), np.uint8).reshape(height, width, 4)
    colours = pixels.view(np.uint32)[..., 0]
    ink, padding = colours != colours[0, 0], round(_PADDING * dpi)
    rows, columns = (np.flatnonzero(ink.any(axis)) for axis in (1, 0))
    if not rows.size or min(rows[0], columns[0], height - 1 - rows[-1], width - 1 - columns[-1]) < padding:
        return _drawn_twice(figure)  # it is blank, or reaches past the room
    cut = pixels[rows[0] - padding : rows[-1] + 1 + padding, columns[0] - padding : columns[-1] + 1 + padding]
    Image.fromarray(cut).save(picture := io.BytesIO(), "png")
    return picture.getvalue()


def close_fonts() -> None:
    """Matplotlib keeps their files open, which children cannot share. It does this itself after an ordinary fork."""
    with suppress(KeyError, AttributeError):
        sys.modules["matplotlib.font_manager"]._get_font.cache_clear()


def _anchors(figure: Any) -> Iterator[Any]:
    """In pixels, where the things stand that can be put anywhere, and so may lie wholly outside the room."""
    yield from (axes.bbox.min for axes in figure.axes)
    for legend in filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]):
        yield legend.get_bbox_to_anchor().min
    for text in [*figure.texts, *(text for axes in figure.axes for text in (axes.title, *axes.texts))]:
        yield text.get_transform().transform(text.get_unitless_position())


def _drawn_twice(figure: Any) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png", bbox_inches="tight")
    return picture.getvalue()
