import pytest

from autograder.testing import assert_choice, assert_same, plot_of


@pytest.mark.question("clean")
def test_drops_the_gaps(student, reference):
    assert_same(student.clean, reference.clean)


@pytest.mark.question("heaviest")
def test_in_kilograms(student):
    assert_same(student.heaviest, 5.1)


@pytest.mark.question("ax")
def test_shows_each_bird(student):
    plot = plot_of(student.ax)
    assert plot.title == "Birds"
    assert_same(plot.points, [[180, 3600], [200, 4300], [215, 5100]])


@pytest.mark.question("trend")
def test_reads_the_plot(student):
    assert_choice(student.trend, "c")
