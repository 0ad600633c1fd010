"""Small plots as inline SVG. Their colours come from the stylesheet."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from markupsafe import Markup

_WIDTH, _HEIGHT, _MARGIN = 480, 190, 22


def histogram(scores: Sequence[float], maximum: float) -> Markup:
    """Bars a round number of points wide. The last includes its upper end."""
    top = max(maximum, *scores, 1e-3)
    step = next(size * 10.0**power for power in range(-4, 20) for size in (1, 2, 5) if top / size / 10.0**power <= 15)
    edges = np.round(np.arange(ceil(round(top / step, 9)) + 1) * step, 9)
    counts, _ = np.histogram(np.clip(scores, 0, edges[-1]), edges)
    width, floor = (_WIDTH - 2 * _MARGIN) / len(counts), _HEIGHT - _MARGIN
    parts = [f'<line x1="{_MARGIN}" x2="{_WIDTH - _MARGIN}" y1="{floor}" y2="{floor}"/>']
    parts += [_label(_MARGIN + at * width, _HEIGHT - 5, f"{edge:g}") for at, edge in enumerate(edges)]
    described = []
    for at in np.flatnonzero(counts):
        left, height = _MARGIN + at * width, counts[at] / counts.max() * (floor - _MARGIN)
        parts.append(
            f'<rect x="{left + 1:.1f}" y="{floor - height:.1f}" width="{width - 2:.1f}" height="{height:.1f}"/>'
        )
        parts.append(_label(left + width / 2, floor - height - 5, str(counts[at])))
        described.append(f"{edges[at]:g} to {edges[at + 1]:g} points: {counts[at]}")
    label = f"Students by score. {'; '.join(described)}"
    return Markup(
        f'<svg class="plot" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{"".join(parts)}</svg>'
    )


def meter(share: float) -> Markup:
    """A bar to stand beside the number that it shows."""
    width = f"{min(max(share, 0), 1):.1%}"
    return Markup(f'<svg class="meter" aria-hidden="true"><rect class="filled" width="{width}" height="100%"/></svg>')


def _label(x: float, y: float, text: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="middle">{text}</text>'
