"""What a Matplotlib plot shows, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.testing.mismatch import Mismatch
from autograder.testing.plain import as_array
from autograder.testing.probing import probe

__tracebackhide__ = True


@dataclass(frozen=True)
class Plot:
    """The content of one pair of axes, however it was drawn. Each array of points has a row (x, y) for each."""

    title: str
    xlabel: str
    ylabel: str
    xscale: str
    yscale: str
    legend: list[str]
    xticks: list[str]  # their labels
    yticks: list[str]
    lines: list[np.ndarray]
    points: np.ndarray  # from `scatter`, and from `plot` with markers and no line
    bars: list[float]  # the length of each bar, upright or not, a histogram's too


def plot_of(drawing: Any) -> Plot:
    """Read axes, a figure or a seaborn grid. Of several pairs of axes, it reads the first."""
    found = _contents(drawing)
    if type(found) is not tuple or len(found) != 6:
        raise Mismatch("the answer should be the axes or the figure of a plot")
    texts, *labels, lines, (points, bars) = found
    if not all(type(group) is list and all(type(text) is str for text in group) for group in (texts, *labels)):
        raise Mismatch("the plot's labels are not text")
    title, xlabel, ylabel, xscale, yscale = texts
    legend, xticks, yticks = labels
    lines, points, bars = list(map(as_array, lines)), as_array(points), as_array(bars).tolist()
    return Plot(title, xlabel, ylabel, xscale, yscale, legend, xticks, yticks, lines, points, bars)


@probe
def _contents(drawing: Any) -> Any:
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection
    from matplotlib.container import BarContainer

    while isinstance(drawing, list | tuple | np.ndarray) and len(drawing):  # as `subplots`, `plot` and `hist` return
        drawing = drawing[-1] if isinstance(drawing, tuple) else drawing[0]
    axes: Any = drawing if isinstance(drawing, Axes) else getattr(drawing, "axes", None)
    axes = next(iter(np.ravel(axes)), None)
    if not isinstance(axes, Axes):
        return None
    titles = [axes.get_title(side) for side in ("center", "left", "right")] + [axes.figure.get_suptitle()]
    texts = [next(filter(None, titles), ""), axes.get_xlabel(), axes.get_ylabel(), axes.get_xscale(), axes.get_yscale()]
    legend = axes.get_legend() or next(iter(axes.figure.legends), None)
    groups = [legend.get_texts() if legend else [], axes.get_xticklabels(), axes.get_yticklabels()]
    drawn = [(line.get_linestyle() != "None", np.array(line.get_xydata(), float)) for line in axes.lines]
    dots = [np.ma.filled(each.get_offsets(), np.nan) for each in axes.collections if isinstance(each, PathCollection)]
    points = np.concatenate([np.empty((0, 2)), *dots, *(xy for joined, xy in drawn if not joined)])
    bars = [
        float(bar.get_width() if group.orientation == "horizontal" else bar.get_height())
        for group in axes.containers
        if isinstance(group, BarContainer)
        for bar in group
    ]
    labels = [[str(text.get_text()) for text in group] for group in groups]
    return list(map(str, texts)), *labels, [xy for joined, xy in drawn if joined and len(xy)], (points, np.array(bars))
