import io

import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from autograder.candidate.figures import png_of


@pytest.mark.parametrize(("layout", "title_height"), [(None, 0.9), ("constrained", 1.2), (None, 2)])
def test_a_figure_is_cut_as_a_notebook_would_cut_it(layout, title_height):
    def draw():
        figure = Figure((3.3, 2.1), layout=layout)
        figure.subplots().plot([1, 2])
        figure.suptitle("A title that may lie outside", y=title_height)
        return figure

    draw().savefig(tight := io.BytesIO(), format="png", bbox_inches="tight")
    ours, theirs = (imread(io.BytesIO(data)) for data in (png_of(draw()), tight.getvalue()))
    assert ours.shape == pytest.approx(theirs.shape, abs=8)
    assert (1 - ours).sum() == pytest.approx((1 - theirs).sum(), rel=0.05), "some ink is lost"
