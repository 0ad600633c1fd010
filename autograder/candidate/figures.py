"""A Matplotlib figure as the picture that a notebook would show."""

from __future__ import annotations

import io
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
    room, dpi, picture = figure.bbox_inches.padded(_ROOM), figure.dpi, io.BytesIO()
    width, height = (round(inches * dpi) for inches in room.size)
    # A little over whole pixels, so that rounding down cannot take one away.
    room = room.from_bounds(*room.min, (width + 0.01) / dpi, (height + 0.01) / dpi)
    figure.savefig(drawn := io.BytesIO(), format="rgba", dpi=dpi, bbox_inches=room)
    pixels = np.frombuffer(drawn.getbuffer(), np.uint8).reshape(height, width, 4)
    colours = pixels.view(np.uint32)[..., 0]
    ink, padding = colours != colours[0, 0], round(_PADDING * dpi)
    rows, columns = (np.flatnonzero(ink.any(axis)) for axis in (1, 0))
    if rows.size and min(rows[0], columns[0], height - 1 - rows[-1], width - 1 - columns[-1]) >= padding:
        cut = pixels[rows[0] - padding : rows[-1] + 1 + padding, columns[0] - padding : columns[-1] + 1 + padding]
        Image.fromarray(cut).save(picture, "png")
    else:  # it is blank, or reaches past the room
        figure.savefig(picture, format="png", bbox_inches="tight")
    return picture.getvalue()
